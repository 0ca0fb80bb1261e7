#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/count.h"

namespace skymill {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// The parts of `text` between separators, trimmed. There is always at least one.
std::vector<std::string> trimmed_fields(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& words, std::string_view separator = ", ");

/// `text` with control characters, line ends aside, as `\xNN`: safe to print on a terminal.
std::string printable(std::string_view text);

/// "did you mean 'length'?" where one of `known` is close to `word`, else "the choices are a, b, c".
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

/// "1 burst", "3 bursts"
std::string how_many(Count count, std::string_view noun);
/// "1.5 GiB"
std::string format_bytes(Count bytes);
/// "250 ms", "12.5 s", "1.2 h"
std::string format_seconds(double seconds);

/// 16 hexadecimal digits that change when `text` does; the same on every machine. Not cryptographic.
std::string fingerprint(std::string_view text);

}  // namespace skymill
