#include "io/result/stamp.h"

#include <charconv>

#include "core/error.h"

namespace skymill {
namespace {

/// The file ends: the stamp, this marker, the stamp's length.
constexpr std::string_view stamp_marker = "\nskymill stamp ";
constexpr Count stamp_length_digits = 7;
constexpr Count stamp_footer_bytes = std::ssize(stamp_marker) + stamp_length_digits;

std::string text_before(const File& file, Count end, Count length) {
    std::string text(length, '\0');
    file.read_at(end - length, std::as_writable_bytes(std::span(text)));
    return text;
}

}  // namespace

void append_stamp(const File& file, const std::string& stamp) {
    const std::string text = fmt::format("{}{}{:0{}}", stamp, stamp_marker, stamp.size(), stamp_length_digits);
    file.write_at(file.size(), std::as_bytes(std::span(text)));
}

std::string read_stamp(const std::string& path) {
    try {
        const File file = File::open(path);
        const Count end = file.size() - stamp_footer_bytes;
        if (end < 0) return "";
        const std::string footer = text_before(file, end + stamp_footer_bytes, stamp_footer_bytes);
        if (!footer.starts_with(stamp_marker)) return "";
        Count length = 0;
        std::from_chars(footer.data() + stamp_marker.size(), footer.data() + footer.size(), length);
        return length > 0 && length <= end ? text_before(file, end, length) : "";
    } catch (const Error&) {
        return "";
    }
}

}  // namespace skymill
