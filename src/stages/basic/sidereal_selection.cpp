#include "stages/basic/sidereal_selection.h"

#include <erfa.h>
#include <erfam.h>

#include <cmath>

#include "core/quantity.h"
#include "core/text.h"
#include "stages/basic/select.h"
#include "stages/fields.h"

namespace skymill {

/// data/sites.csv
std::span<const EmbeddedFile> site_files();

namespace {

constexpr double seconds_per_sidereal_hour = 3600 / 1.002737909350795;

double wrapped(double hours) {
    return hours - 24 * std::floor(hours / 24);
}

/// "05:30", "05:30:12.5", "5.5 h", or a bare number of hours.
double parse_hours(const std::string& text) {
    const std::vector<std::string> parts = trimmed_fields(text, ':');
    double hours = parts.size() == 1 ? parse_in_unit(text, "h") : 0;
    bool valid = parts.size() <= 3 && !trimmed(text).starts_with('-');
    for (std::size_t i = 0; valid && parts.size() > 1 && i < parts.size(); ++i) {
        const double part = parse_number(parts[i]);
        valid = part >= 0 && part < 60;
        hours += part / std::pow(60, i);
    }
    if (!valid || hours > 24) fail<UsageError>("'{}' is not a time of day such as 05:30, 05:30:12 or 5.5 h", text);
    return hours;
}

double parse_longitude(const std::string& text) {
    if (text.find_first_of("+-.0123456789") == 0) {
        const double degrees = parse_number(text);
        if (degrees < -180 || degrees > 360) fail<UsageError>("a longitude is in degrees east, from -180 to 360");
        return degrees;
    }
    std::string name = lower_case(text);
    std::erase(name, ' ');
    std::vector<std::string> known;
    for (const std::string& line : trimmed_fields(site_files()[0].text, '\n')) {
        if (line.empty() || line.starts_with('#')) continue;
        const std::vector<std::string> site = trimmed_fields(line, ',');
        if (std::ranges::find(site, name) != site.end()) return parse_number(site[0]);
        known.insert(known.end(), site.begin() + 1, site.end());
    }
    fail<UsageError>("'{}' is no longitude in degrees east, and no known site; {}", text, suggestion(name, known));
}

const Setting* given(const Setting& map, std::string_view key) {
    const Setting* value = map.find(key);
    return value != nullptr && value->given() ? value : nullptr;
}

Range passage(const StreamInfo& stream, double from, double hours, double longitude) {
    const Axis& time = stream.axis("time");
    if (time.unit != "s" || !time.values.empty()) {
        fail("sidereal time needs evenly spaced samples; if the recording gives no spacing, add --set input.tsamp=...");
    }
    if (!stream.observation.start_mjd) fail("sidereal time needs the recording's start; add --set input.tstart=MJD");
    if (stream.observation.barycentric) fail("the recording's times are barycentric, so they have no sidereal time");
    const double start = local_sidereal_hours(*stream.observation.start_mjd + time.origin / 86400, longitude);
    const double samples_per_hour = seconds_per_sidereal_hour / time.step;
    const double half_sample = 0.5 / samples_per_hour;
    const Range range{static_cast<Count>(wrapped(from - start + half_sample) * samples_per_hour),
                      std::llround(hours * samples_per_hour)};
    if (range.empty()) fail("the range of sidereal time is shorter than a sample of {:g} s", time.step);
    if (range.end() > time.length) {
        fail("it covers sidereal times {} to {}, which do not hold all of {} to {}", clock_text(start),
             clock_text(start + static_cast<double>(time.length) / samples_per_hour), clock_text(from),
             clock_text(from + hours));
    }
    return range;
}

}  // namespace

std::string clock_text(double hours) {
    const Count seconds = std::llround(wrapped(hours) * 3600) % 86400;
    return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

double local_sidereal_hours(double mjd, double longitude) {
    // Terrestrial time only places precession and nutation, for which a minute more or less is nothing.
    return wrapped(eraGst06a(ERFA_DJM0, mjd, ERFA_DJM0, mjd) * ERFA_DR2D / 15 + longitude / 15);
}

std::vector<Parameter> with_sidereal_parameters(std::vector<Parameter> others) {
    others.push_back({.name = "lst",
                      .kind = Parameter::Kind::structure,
                      .help = "A range of local sidereal time, such as {from: '23:58', to: '00:02'}. Needs 'site'."});
    others.push_back({.name = "site",
                      .kind = Parameter::Kind::text,
                      .help = "For 'lst': a telescope's name, such as pushchino, or a longitude in degrees east."});
    return others;
}

StreamId add_sidereal_selection(Graph& graph, StreamId input, const Parameters& parameters) {
    const Setting& lst = parameters.setting("lst");
    lst.map({"from", "to"});
    const double longitude = parameters.has("site") ? parameters.setting("site").as(parse_longitude) : 0;
    const Setting* from_setting = given(lst, "from");
    const Setting* to_setting = given(lst, "to");
    if (from_setting == nullptr && to_setting == nullptr) return input;
    if (from_setting == nullptr || to_setting == nullptr) lst.reject("needs both 'from' and 'to'");
    if (!parameters.has("site")) lst.reject("needs a 'site': a telescope's name, or its longitude in degrees east");
    const double from = from_setting->as(parse_hours);
    const double to = to_setting->as(parse_hours);
    if (from == to) lst.reject("'from' and 'to' are the same");

    const Range range = passage(graph.info(input), from, to > from ? to - from : to - from + 24, longitude);
    // A part of the recording has no attributes of its own, so they go on a copy.
    return add_copy(graph, add_slice(graph, input, "time", range),
                    {{"lst_from", from}, {"lst_to", to}, {"site_longitude", longitude}});
}

}  // namespace skymill
