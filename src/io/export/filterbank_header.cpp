#include "io/export/filterbank_header.h"

#include <cmath>

#include "astro/constants.h"
#include "astro/position.h"
#include "core/error.h"
#include "core/text.h"
#include "io/sigproc_telescopes.h"

namespace skymill {
namespace {

/// SIGPROC reads strings into 80 bytes.
constexpr std::size_t longest_string = 79;

/// The number hhmmss.s or ±ddmmss.s.
double packed_angle(double value) {
    std::string digits = sexagesimal(value, 4);
    std::erase(digits, ':');
    return std::stod(digits);
}

template <typename Number>
std::string bytes_of(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

std::string encoded(Count number) {
    if (number > INT32_MAX) fail("{} is too large for a SIGPROC header", number);
    return bytes_of(static_cast<std::int32_t>(number));
}

std::string encoded(double number) {
    return bytes_of(number);
}

std::string encoded(const std::string& text) {
    return encoded(Count{std::ssize(text)}) + text;
}

}  // namespace

double FilterbankHeader::tstart() const {
    return observation.mjd_at(first_time).value_or(first_time / seconds_per_day);
}

Attributes FilterbankHeader::keywords() const {
    const std::string source = plain_line(observation.source_name, longest_string);
    Attributes keys{{"source_name", source.empty() ? "unknown" : source},
                    {"telescope_id", sigproc::telescope_id(observation.telescope)},
                    {"machine_id", Count{0}},
                    {"data_type", Count{observation.dedispersed_at && channels == 1 ? 2 : 1}},
                    {"src_raj", observation.right_ascension_hours.value_or(0)},
                    {"src_dej", observation.declination_degrees.value_or(0)},
                    {"tstart", tstart()},
                    {"tsamp", tsamp},
                    {"fch1", fch1},
                    {"foff", foff},
                    {"nchans", channels},
                    {"nifs", beams * pols},
                    {"nbeams", beams},
                    {"ibeam", first_beam},
                    {"nbits", bits}};
    if (observation.barycentric) keys["barycentric"] = Count{1};
    if (observation.dedispersed_at) keys["refdm"] = *observation.dedispersed_at;
    return keys;
}

std::string FilterbankHeader::sigproc() const {
    Attributes keys = keywords();
    for (const char* angle : {"src_raj", "src_dej"}) keys[angle] = packed_angle(std::get<double>(keys[angle]));
    std::string header = encoded("HEADER_START");
    for (const auto& [name, value] : keys) {
        header += encoded(name) + std::visit([](const auto& held) { return encoded(held); }, value);
    }
    return header + encoded("HEADER_END");
}

std::string plain_line(std::string_view text, std::size_t limit) {
    std::string line(trimmed(text).substr(0, limit));
    std::ranges::replace_if(
        line, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '_');
    return line;
}

}  // namespace skymill
