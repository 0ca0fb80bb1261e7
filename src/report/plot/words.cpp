#include "report/plot/words.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/text.h"

namespace skymill::plot {
namespace {

/// The width of a character, in units of the font's size.
constexpr double letter_width = 0.6;

bool is_continuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

/// The bytes of the character that `text` starts with, or 0 if it is malformed or one that Cairo or XML refuses.
std::size_t character_bytes(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return 1;
    const std::size_t bytes = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < bytes) return 0;
    unsigned code = lead & (0x7FU >> bytes);
    for (std::size_t i = 1; i < bytes; ++i) {
        if (!is_continuation(text[i])) return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    const bool overlong = code < (bytes == 4 ? 0x10000U : bytes == 3 ? 0x800U : 0x80U);
    const bool reserved = (code >= 0xD800 && code < 0xE000) || (code >= 0xFDD0 && code < 0xFDF0) ||
                          (code & 0xFFFE) == 0xFFFE || code > 0x10FFFF;
    return overlong || reserved ? 0 : bytes;
}

std::string superscript(std::string_view number) {
    constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    std::string raised;
    for (const char sign : number) raised += sign == '-' ? "⁻" : digits[sign - '0'];
    return raised;
}

}  // namespace

std::string legible(std::string_view bytes) {
    std::string valid;
    while (!bytes.empty()) {
        const std::size_t length = character_bytes(bytes);
        valid += length == 0 ? "\uFFFD" : bytes.substr(0, length);
        bytes.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return printable(valid);
}

std::string escaped(std::string_view bytes) {
    std::string markup;
    for (const char letter : legible(bytes)) {
        if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
            markup += letter;
        } else {
            markup += fmt::format("&#{};", static_cast<int>(letter));
        }
    }
    return markup;
}

double text_width(std::string_view text, double size) {
    return static_cast<double>(std::ssize(text) - std::ranges::count_if(text, is_continuation)) * size * letter_width;
}

std::string shortened(std::string_view text, double size, double width) {
    const std::string whole = legible(text);
    if (text_width(whole, size) <= width) return std::string(text);
    std::size_t head = 0;
    std::size_t tail = whole.size();
    for (auto pairs = static_cast<int>((width / (size * letter_width) - 1) / 2); pairs > 0; --pairs) {
        while (is_continuation(whole[++head])) continue;
        while (is_continuation(whole[--tail])) continue;
    }
    return whole.substr(0, head) + "…" + whole.substr(tail);
}

std::string capitalised(std::string text) {
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] -= 'a' - 'A';
    return text;
}

std::string power_of_ten(int exponent) {
    return "10" + superscript(std::to_string(exponent));
}

std::string fixed(double value, int decimals) {
    if (std::isnan(value)) return "–";
    const std::string digits = fmt::format("{:.{}f}", std::abs(value), std::max(decimals, 0));
    return value < 0 && digits.find_first_not_of("0.") != std::string::npos ? "−" + digits : digits;
}

std::string rounded(double value, int digits) {
    if (value == 0 || !std::isfinite(value)) return fixed(value, 0);
    // Rounding may carry into the next power of ten.
    const std::string scientific = fmt::format("{:.{}e}", std::abs(value), digits - 1);
    const std::size_t mark = scientific.find('e');
    const int exponent = std::stoi(scientific.substr(mark + 1));
    if (exponent >= -4 && exponent < std::max(digits, 6)) return fixed(value, digits - 1 - exponent);
    return (value < 0 ? "−" : "") + scientific.substr(0, mark) + "×" + power_of_ten(exponent);
}

std::string period_text(double seconds, int digits) {
    if (!std::isfinite(seconds)) return "–";
    if (std::abs(seconds) < 1e-6) return rounded(seconds * 1e9, digits) + " ns";
    if (std::abs(seconds) < 1e-3) return rounded(seconds * 1e6, digits) + " µs";
    return std::abs(seconds) < 1 ? rounded(seconds * 1e3, digits) + " ms" : rounded(seconds, digits) + " s";
}

std::string percent(double share) {
    if (std::isnan(share)) return "–";
    return share > 0 && share < 0.0005 ? "<0.1%" : fixed(100 * share, 1) + "%";
}

std::string unit_text(std::string_view unit) {
    std::string shown;
    for (std::size_t mark = unit.find('^'); mark != std::string_view::npos; mark = unit.find('^')) {
        const std::size_t end = std::min(unit.find_first_not_of("-0123456789", mark + 1), unit.size());
        const bool is_whole_number = end > mark + 1 && (end == unit.size() || unit[end] != '.');
        shown += unit.substr(0, is_whole_number ? mark : end);
        if (is_whole_number) shown += superscript(unit.substr(mark + 1, end - mark - 1));
        unit.remove_prefix(end);
    }
    return shown += unit;
}

}  // namespace skymill::plot
