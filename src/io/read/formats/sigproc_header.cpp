#include "io/read/formats/sigproc_header.h"

#include <cstring>
#include <deque>

#include "core/error.h"
#include "core/text.h"
#include "io/read/format.h"
#include "io/read/header.h"
#include "io/read/limits.h"

namespace skymill {
namespace {

constexpr std::string_view signature{"\x0c\0\0\0HEADER_START", 16};
constexpr Count longest_key = 80;
constexpr Count longest_header_text = 4096;
constexpr std::size_t most_guesses = 256;

enum class Kind { none, byte, integer, long_integer, real, text };

std::optional<Kind> kind_of(std::string_view key) {
    static const auto kinds = [] {
        std::map<std::string_view, Kind> table;
        const auto add = [&](Kind kind, std::string_view keys) {
            for (const std::string_view word : split_words(keys)) table[word] = kind;
        };
        add(Kind::none, "HEADER_END FREQUENCY_START FREQUENCY_END");
        add(Kind::byte, "signed");
        add(Kind::integer,
            "machine_id telescope_id data_type barycentric pulsarcentric nbits nchans nifs nbeams ibeam nsamples "
            "nbins");
        add(Kind::long_integer, "npuls");
        add(Kind::real, "tstart tsamp fch1 foff refdm src_raj src_dej az_start za_start period fchannel");
        add(Kind::text, "source_name rawdatafile");
        return table;
    }();
    const auto found = kinds.find(key);
    return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

class Parser {
public:
    Parser(std::string_view bytes, const std::string& name) : bytes_(bytes), name_(name) {}

    /// Nothing if the bytes end before the header does.
    std::optional<SigprocHeader> parse() {
        if (!bytes_.starts_with(signature)) {
            fail("{}: not a SIGPROC file, or a damaged one: it does not start with HEADER_START", name_);
        }
        for (Count at = signature.size(); !ran_out_;) {
            const auto key = key_at(at);
            if (ran_out_) break;
            if (!key) fail("{}: byte {}: expected a key or HEADER_END; the SIGPROC header is damaged", name_, at);
            const auto kind = kind_of(*key);
            at = kind ? read_value(*key, *kind, at + 4 + std::ssize(*key)) : pass_unknown(*key, at);
            if (key == "HEADER_END") {
                header_.bytes = at;
                return std::move(header_);
            }
        }
        return std::nullopt;
    }

private:
    bool holds(Count at, Count count) {
        if (at + count > std::ssize(bytes_)) ran_out_ = true;
        return at + count <= std::ssize(bytes_);
    }

    template <typename Number>
    Number number_at(Count at) {
        Number number{};
        if (holds(at, sizeof number)) std::memcpy(&number, &bytes_[at], sizeof number);
        return number;
    }

    std::optional<std::string_view> text_at(Count at, Count longest) {
        const Count length = number_at<std::int32_t>(at);
        if (length < 0 || length > longest || !holds(at + 4, length)) return std::nullopt;
        return bytes_.substr(at + 4, length);
    }

    std::optional<std::string_view> key_at(Count at) {
        const auto key = text_at(at, longest_key);
        const auto visible = [](char letter) { return letter > ' ' && letter <= '~'; };
        return key && !key->empty() && std::ranges::all_of(*key, visible) ? key : std::nullopt;
    }

    /// Returns where the value ends.
    Count read_value(std::string_view key, Kind kind, Count at) {
        const auto keep = [&](Value value, Count size) {
            header_.fields[std::string(key)] = std::move(value);
            return at + size;
        };
        if (key == "fchannel") {
            header_.channel_table.push_back(number_at<double>(at));
            return at + 8;
        }
        if (kind == Kind::none) return at;
        if (kind == Kind::byte) return keep(Count{number_at<std::int8_t>(at)}, 1);
        if (kind == Kind::integer) return keep(Count{number_at<std::int32_t>(at)}, 4);
        if (kind == Kind::long_integer) return keep(number_at<Count>(at), 8);
        if (kind == Kind::real) return keep(number_at<double>(at), 8);
        const auto text = text_at(at, longest_header_text);
        if (ran_out_) return at;
        if (!text) fail("{}: byte {}: the length of {} is impossible; the SIGPROC header is damaged", name_, at, key);
        return keep(std::string(text->substr(0, text->find('\0'))), 4 + std::ssize(*text));
    }

    /// Values carry no size, so each possible one is tried, through any further unknown keys. Returns the position of
    /// the next known key, provided that every way that reaches one agrees.
    Count pass_unknown(std::string_view unknown, Count start) {
        std::map<Count, std::vector<std::string>> keys_before{{start, {}}};
        std::vector<Count> known;
        for (std::deque<Count> open{start}; !open.empty() && keys_before.size() < most_guesses; open.pop_front()) {
            const Count at = open.front();
            const auto key = key_at(at);
            if (!key) continue;
            if (kind_of(*key)) {
                known.push_back(at);
                continue;
            }
            std::vector<std::string> keys = keys_before[at];
            keys.emplace_back(*key);
            const Count value = at + 4 + std::ssize(*key);
            const Count text_size = 4 + std::ssize(text_at(value, longest_header_text).value_or(""));
            for (const Count size : {text_size, Count{8}, Count{4}, Count{2}, Count{1}, Count{0}}) {
                if (keys_before.emplace(value + size, keys).second) open.push_back(value + size);
            }
        }
        if (known.empty() && ran_out_) return start;
        if (known.size() != 1) {
            fail("{}: byte {}: the SIGPROC header has the unknown key '{}', and the size of its value cannot be told",
                 name_, start, unknown);
        }
        ran_out_ = false;
        for (std::string& key : keys_before[known[0]]) header_.unknown_keys.push_back(std::move(key));
        return known[0];
    }

    std::string_view bytes_;
    const std::string& name_;
    SigprocHeader header_;
    bool ran_out_ = false;
};

}  // namespace

bool has_sigproc_signature(std::string_view head) {
    return head.starts_with(signature);
}

SigprocHeader read_sigproc_header(Source& source) {
    for (Count wanted = signature_bytes;; wanted *= 4) {
        const std::string_view bytes = source.peek(0, wanted);
        if (auto header = Parser(bytes, source.name()).parse()) return std::move(*header);
        if (std::ssize(bytes) < wanted) {
            fail("{}: byte {}: it ends before HEADER_END; the SIGPROC header is truncated", source.name(),
                 bytes.size());
        }
        if (wanted >= limits::header_bytes) {
            fail("{}: no HEADER_END within the limit of {}", source.name(), format_bytes(limits::header_bytes));
        }
    }
}

}  // namespace skymill
