#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "astro/position.h"
#include "cli/command.h"
#include "core/error.h"
#include "core/file.h"
#include "core/text.h"
#include "io/read/samples.h"
#include "io/read/statistics.h"

namespace skymill {
namespace {

using Json = nlohmann::ordered_json;

InputOptions input_options(const Arguments& arguments) {
    constexpr std::string_view prefix = "input.";
    InputOptions options;
    for (const std::string& setting : arguments.list("--set")) {
        const auto equals = setting.find('=');
        if (!setting.starts_with(prefix) || equals == std::string::npos) {
            fail<UsageError>("--set {}: write it as input.KEY=VALUE", setting);
        }
        options[setting.substr(prefix.size(), equals - prefix.size())] = setting.substr(equals + 1);
    }
    return options;
}

struct PolarisationWords {
    std::string_view key;
    std::string_view sentence;
};

PolarisationWords words_for(Polarisations polarisations) {
    constexpr std::array<PolarisationWords, 5> words{{{"unknown", "not stated; input.pol_type says what they are"},
                                                      {"total_first", "total intensity is pol 0"},
                                                      {"two_hands", "total intensity is pol 0 + pol 1"},
                                                      {"voltages", "voltages"},
                                                      {"no_total", "no total intensity"}}};
    return words.at(static_cast<std::size_t>(polarisations));
}

std::string as_text(const std::string& path, const RecordingInfo& info, const std::optional<SampleStatistics>& stats) {
    std::string text;
    const auto line = [&](std::string_view label, std::string value) {
        std::ranges::replace(value, '\n', ' ');
        if (!value.empty()) text += fmt::format("{:<14}{}\n", label, printable(value));
    };
    const Observation& observation = info.observation;
    const Axis& time = info.axes[time_axis];
    const Axis& channel = info.axes[channel_axis];
    line("file", path);
    line("format", info.format);
    line("samples", describe_samples(info.samples));
    line("shape", describe_shape(info.axes));
    line("sampling", time.unit.empty() ? "not stated; give input.tsamp" : fmt::format("{:.10g} s", time.step));
    if (!time.unit.empty() && time.length != unknown_length) line("duration", format_seconds(time.at(time.length)));
    line("channels", channel.unit.empty() ? "frequencies not stated; give input.fch1 and input.foff"
                     : channel.length == 1
                         ? fmt::format("{:.12g} MHz", channel.at(0))
                         : fmt::format("{:.12g} to {:.12g} MHz{}", channel.at(0), channel.at(channel.length - 1),
                                       channel.values.empty() ? "" : ", unevenly spaced"));
    if (observation.channel_width != 0) line("channel width", fmt::format("{:.10g} MHz", observation.channel_width));
    line("polarisation", std::string(words_for(observation.polarisations).sentence));
    line("source", observation.source_name);
    line("telescope", observation.telescope);
    if (observation.right_ascension_hours && observation.declination_degrees) {
        line("position", sexagesimal(*observation.right_ascension_hours, 3) +
                             (*observation.declination_degrees < 0 ? " -" : " +") +
                             sexagesimal(std::abs(*observation.declination_degrees), 2));
    }
    if (observation.start) {
        line("start",
             fmt::format("MJD {:.10f}{}", observation.start->mjd(), observation.barycentric ? ", barycentric" : ""));
    }
    if (observation.dedispersed_at) line("dedispersed", fmt::format("DM {:.8g}", *observation.dedispersed_at));
    if (observation.coherent_dm) line("coherent DM", fmt::format("{:.8g}", *observation.coherent_dm));
    if (!stats) return text;

    const auto number = [&](std::complex<double> value, int digits) {
        return fmt::format("{:.{}g}", value.real(), digits) +
               (info.samples.complex ? fmt::format("{:+.{}g}j", value.imag(), digits) : "");
    };
    line("count", std::to_string(stats->count));
    line("missing", std::to_string(stats->missing));
    if (stats->count == 0) return text;
    line("sum", number(stats->sum, 13));
    line("mean", number(stats->mean(), 9));
    line("std", fmt::format("{:.9g}", std::sqrt(stats->variance())));
    if (info.samples.complex) line("mean power", fmt::format("{:.9g}", stats->variance() + std::norm(stats->mean())));
    line("min", fmt::format("{:.8g}", stats->min));
    line("max", fmt::format("{:.8g}", stats->max));
    return text;
}

Json known(bool is_known, const Json& value) {
    return is_known ? value : Json();
}

Json known(std::optional<double> value) {
    return value ? Json(*value) : Json();
}

Json as_json(const SampleStatistics& stats, bool complex) {
    const auto number = [&](std::complex<double> value) {
        return complex ? Json::array({value.real(), value.imag()}) : Json(value.real());
    };
    // What has no value is NaN or infinite here, and so null in JSON.
    Json json{{"count", stats.count},
              {"missing", stats.missing},
              {"sum", number(stats.sum)},
              {"mean", number(stats.mean())},
              {"std", std::sqrt(stats.variance())},
              {"min", stats.min},
              {"max", stats.max}};
    if (complex) json["mean_power"] = stats.variance() + std::norm(stats.mean());
    return json;
}

std::string as_json(const std::string& path, const RecordingInfo& info, const std::optional<SampleStatistics>& stats) {
    const Observation& observation = info.observation;
    const Axis& time = info.axes[time_axis];
    const Axis& channel = info.axes[channel_axis];
    Json json;
    json["file"] = path;
    json["format"] = info.format;
    json["type"] = sample_type_name(info.samples.type);
    json["complex"] = info.samples.complex;
    for (const Axis& axis : info.axes) json["shape"][axis.name] = known(axis.length != unknown_length, axis.length);
    json["tsamp"] = known(!time.unit.empty(), time.step);
    json["duration"] = known(!time.unit.empty() && time.length != unknown_length, time.at(time.length));
    json["fch1"] = known(!channel.unit.empty(), channel.at(0));
    json["foff"] = known(observation.channel_width != 0, observation.channel_width);
    if (!channel.values.empty()) json["frequencies"] = channel.values;
    json["tstart"] = known(observation.mjd_at(0));
    json["barycentric"] = observation.barycentric;
    json["polarisations"] = words_for(observation.polarisations).key;
    json["source_name"] = observation.source_name;
    json["telescope"] = observation.telescope;
    json["ra_hours"] = known(observation.right_ascension_hours);
    json["dec_degrees"] = known(observation.declination_degrees);
    json["dedispersed_at"] = known(observation.dedispersed_at);
    json["coherent_dm"] = known(observation.coherent_dm);
    json["files"] = info.files;
    json["header"] = Json::object();
    for (const auto& [key, value] : info.header) {
        json["header"][key] = std::visit([](const auto& held) { return Json(held); }, value);
    }
    json["warnings"] = info.warnings;
    if (stats) json["stats"] = as_json(*stats, info.samples.complex);
    return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

int run_info(const Arguments& arguments) {
    const std::string path = arguments.text("FILE");
    const auto reader = open_recording(path, input_options(arguments));
    RecordingInfo info = reader->info();
    std::optional<SampleStatistics> stats;
    if (arguments.has("--stats")) {
        stats = measure_samples(*reader);
        info.axes[time_axis].length = stats->rows;
        info.warnings.insert(info.warnings.end(), stats->warnings.begin(), stats->warnings.end());
    }
    for (const std::string& warning : info.warnings)
        say(fmt::format("warning: {}: {}", path == "-" ? "standard input" : path, warning));
    File::standard_output().write(arguments.has("--json") ? as_json(path, info, stats) : as_text(path, info, stats));
    return exit_done;
}

}  // namespace

Command info_command() {
    return {"info",
            "Show what is in a recording",
            {{"FILE", Option::value, "", "The recording; - is standard input", true},
             {"--json", Option::flag, "", "Print JSON, with the whole header"},
             {"--stats", Option::flag, "", "Read every sample: count, sum, mean, std, min and max"},
             {"--set", Option::values, "input.KEY=VALUE", "Supply or override what the file does not say"}},
            run_info};
}

}  // namespace skymill
