#include "io/read/cards.h"

#include <cmath>

#include "core/text.h"

namespace skymill {
namespace {

Value card_value(std::string_view text) {
    text = trimmed(text);
    if (!text.starts_with('\'')) {
        std::string number(text.substr(0, text.find('/')));
        std::ranges::replace(number, 'D', 'E');
        return to_value(to_number(number) ? number : text.substr(0, text.find('/')));
    }
    std::string value;
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == '\'') {
            ++at;  // Two quotes stand for one.
            if (at == text.size() || text[at] != '\'') break;
        }
        value += text[at];
    }
    return std::string(trimmed(value));
}

}  // namespace

std::optional<Count> parse_cards(std::string_view bytes, Attributes& fields) {
    for (Count at = 0; at + card_bytes <= std::ssize(bytes); at += card_bytes) {
        const std::string_view card = bytes.substr(at, card_bytes);
        const std::string_view key = card.substr(0, 8);
        if (std::ranges::any_of(key, [](char letter) { return letter < ' ' || letter > '~'; })) break;
        if (trimmed(key) == "END") return at + card_bytes;
        if (card[8] == '=') fields[std::string(trimmed(key))] = card_value(card.substr(9));
    }
    return std::nullopt;
}

std::optional<Epoch> mjd_in_scan(const Header& header, double delay) {
    const auto day = header.number("STT_IMJD");
    if (!day || !std::isfinite(delay)) return std::nullopt;
    return Epoch(*day).after(header.number("STT_SMJD").value_or(0) + header.number("STT_OFFS").value_or(0) + delay);
}

}  // namespace skymill
