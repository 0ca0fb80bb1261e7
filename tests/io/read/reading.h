#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <functional>

#include "core/file.h"
#include "io/read/reader.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {

inline constexpr double missing = NAN;

/// The number at a time, beam, pol and channel. For complex samples, `channel` counts real and imaginary parts.
using Truth = std::function<double(Count time, Count beam, Count pol, Count channel)>;

template <typename Number>
std::string bytes_of(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <typename Number>
std::string big_endian(Number number) {
    const std::string little = bytes_of(number);
    return {little.rbegin(), little.rend()};
}

/// `code(i)` for each i below `count`, at `bits` each; little-endian, and under 8 bits the first in the lowest bits.
std::string packed(Count count, int bits, const std::function<Count(Count)>& code, bool high_first = false);
/// Looks random, is the same each time, and is below `limit`.
Count scrambled(Count index, Count limit);

/// Each key with its value: int32, float64 or text.
std::string sigproc_fields(const std::vector<std::pair<std::string, Value>>& fields);
std::string sigproc_text(const std::string& text);
std::string sigproc_header(const std::string& fields);
/// 80-character cards, with the END card.
std::string cards(const std::vector<std::pair<std::string, std::string>>& fields);

/// Writes `bytes` to `name` in `folder`, and returns the path.
std::string save(const TemporaryFolder& folder, const std::string& name, const std::string& bytes);

Box whole(const Reader& reader);
std::vector<Count> shape_of(const Reader& reader);
/// The numbers that are delivered, with NaN for missing ones. Fails the test if the reader writes past them.
std::vector<double> values_of(Reader& reader, Box box, std::vector<std::string>* warnings = nullptr);
void check_box(Reader& reader, const Box& box, const Truth& truth);
/// Checks the shape, the whole recording and a few dozen random boxes of it.
void check_recording(Reader& reader, const std::vector<Count>& shape, const Truth& truth);

std::string warnings_of(const Reader& reader);
/// The message with which opening and reading `path` fails; the test fails unless it names the file.
std::string refusal(const std::string& path, const InputOptions& options = {});

}  // namespace skymill::test
