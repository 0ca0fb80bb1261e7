#include <nlohmann/json.hpp>

#include "benchmark/benchmark.h"
#include "cli/command.h"
#include "cli/option_values.h"
#include "cli/stop_signals.h"
#include "core/error.h"
#include "core/file.h"
#include "core/quantity.h"
#include "core/text.h"
#include "core/version.h"

namespace skymill {
namespace {

struct DeviceFigures {
    DeviceInfo device;
    std::vector<Measurement> measurements;
    /// Of the first CPU that was measured, where this is no CPU.
    std::vector<Measurement> on_cpu;
};

/// Unless the user chose: the best device, and the CPU beside it.
std::vector<DeviceInfo> devices_to_measure(const Arguments& arguments) {
    const std::vector<DeviceInfo> all = list_devices();
    const std::vector<std::string> choices = device_choices(arguments);
    std::vector<DeviceInfo> devices = choose_devices(all, choices);
    const auto cpu = std::ranges::find(all, DeviceKind::cpu, &DeviceInfo::kind);
    if (choices.empty() && devices[0].kind != DeviceKind::cpu && cpu != all.end()) devices.push_back(*cpu);
    return devices;
}

std::string three_figures(double value) {
    return fmt::format("{:.{}f}", value, value >= 100 ? 0 : value >= 10 ? 1 : value >= 1 ? 2 : 3);
}

std::string figures_row(const Measurement& figure, const std::vector<Measurement>& on_cpu) {
    const std::string name = (figure.kind == Measurement::Kind::stage ? "    " : "  ") + figure.name;
    if (figure.seconds == 0) return fmt::format("{:<32}{}{}\n", name, figure.failed ? "FAILED: " : "", figure.note);
    const auto speed = speed_against(figure, on_cpu);
    std::string row =
        fmt::format("{:<32}{:>9}{:>9}{:>18}{:>11}{:>10}", name, three_figures(figure.seconds * 1e3),
                    three_figures(figure.rate() / 1e9),
                    figure.limit.empty()
                        ? ""
                        : fmt::format("{:.1f} % of {:<6}", 100 * figure.least_seconds / figure.seconds, figure.limit),
                    figure.sky_seconds > 0 ? three_figures(figure.sky_seconds / figure.seconds) + " x" : "",
                    speed ? three_figures(*speed) + " x" : "");
    return row.erase(row.find_last_not_of(' ') + 1) + "\n";
}

std::string figures_as_text(const DeviceFigures& figures) {
    const DeviceInfo& device = figures.device;
    std::string text = fmt::format("{} ({}, driver {})\n{:<32}{:>9}{:>9}{:>18}{:>11}{}\n", device.name,
                                   kind_name(device.kind), device.driver, "", "ms", "GB/s", "share of limit",
                                   "real time", figures.on_cpu.empty() ? "" : "  over CPU");
    constexpr std::array headings{"Limits\n", "Complex transforms\n", "Pipelines and their stages\n"};
    std::optional<Measurement::Kind> section;
    for (const Measurement& figure : figures.measurements) {
        if (figure.kind != Measurement::Kind::stage && figure.kind != section) {
            section = figure.kind;
            text += headings.at(static_cast<std::size_t>(figure.kind));
        }
        text += figures_row(figure, figures.on_cpu);
    }
    return printable(text);
}

nlohmann::ordered_json figure_as_json(const Measurement& figure, const std::vector<Measurement>& on_cpu) {
    constexpr std::array kinds{"limit", "fft", "pipeline", "stage"};
    nlohmann::ordered_json json{{"kind", kinds.at(static_cast<std::size_t>(figure.kind))}, {"name", figure.name}};
    if (!figure.pipeline.empty()) json["pipeline"] = figure.pipeline;
    if (figure.seconds == 0) {
        json[figure.failed ? "error" : "note"] = figure.note;
        return json;
    }
    json["seconds"] = figure.seconds;
    json["bytes"] = figure.bytes;
    json["bytes_per_second"] = figure.rate();
    if (!figure.limit.empty()) {
        json["limit"] = figure.limit;
        json["share_of_limit"] = figure.least_seconds / figure.seconds;
    }
    if (figure.sky_seconds > 0) json["times_real_time"] = figure.sky_seconds / figure.seconds;
    if (const auto speed = speed_against(figure, on_cpu)) json["times_cpu"] = *speed;
    return json;
}

std::string figures_as_json(const std::vector<DeviceFigures>& all) {
    nlohmann::ordered_json json{{"version", program_version()}};
    for (const auto& [device, measurements, on_cpu] : all) {
        nlohmann::ordered_json entry{{"name", device.name},
                                     {"type", kind_name(device.kind)},
                                     {"platform", device.platform},
                                     {"driver", device.driver}};
        for (const Measurement& figure : measurements) entry["measurements"].push_back(figure_as_json(figure, on_cpu));
        json["devices"].push_back(std::move(entry));
    }
    return json.dump(2, ' ', true, nlohmann::ordered_json::error_handler_t::replace) + "\n";
}

void compare_with_cpu(std::vector<DeviceFigures>& all) {
    const auto is_cpu = [](const DeviceFigures& figures) { return figures.device.kind == DeviceKind::cpu; };
    const auto cpu = std::ranges::find_if(all, is_cpu);
    for (DeviceFigures& figures : all) {
        if (cpu != all.end() && !is_cpu(figures)) figures.on_cpu = cpu->measurements;
    }
}

int run_bench(const Arguments& arguments) {
    BenchmarkSettings settings{.bytes = arguments.has("--quick") ? Count{1} << 20 : 0,
                               .only = arguments.list("--only")};
    if (arguments.has("--size")) {
        settings.bytes = parse_option("--size", [&] { return parse_bytes(arguments.text("--size")); });
        if (settings.bytes < 1 << 20) fail<UsageError>("--size must be at least 1M");
    }
    const std::size_t count = benchmark_names(settings.only).size();
    const std::vector<DeviceInfo> devices = devices_to_measure(arguments);
    settings.stop = catch_stop_signals();
    std::vector<DeviceFigures> all;
    for (const DeviceInfo& device : devices) {
        if (caught_signal() != 0 && !all.empty()) break;
        say(fmt::format("measuring {}; the first time, compiling its kernels can take minutes", device.name));
        settings.on_start = [count, done = 0](const std::string& name) mutable {
            say(fmt::format("  {}/{} {}", ++done, count, name));
        };
        all.push_back({device, run_benchmark(device, settings)});
    }
    compare_with_cpu(all);

    std::vector<std::string> tables;
    bool failed = false;
    for (const DeviceFigures& figures : all) {
        tables.push_back(figures_as_text(figures));
        failed = failed || std::ranges::any_of(figures.measurements, &Measurement::failed);
    }
    File::standard_output().write(arguments.has("--json") ? figures_as_json(all) : joined(tables, "\n"));
    if (caught_signal() != 0) return 128 + caught_signal();
    return failed ? exit_some_failed : exit_done;
}

}  // namespace

Command bench_command() {
    return {"bench",
            "Measure a device on simulated data: its limits, the FFT back ends, the stages and the pipelines",
            {{"--json", Option::flag, "", "Print JSON"},
             {"--device", Option::values, "DEVICE",
              "An index, part of a name, gpu, cpu or all; by default the best, and the CPU beside it"},
             {"--only", Option::values, "NAME",
              "Only the back ends or pipelines whose names start so, such as vkfft or survey"},
             {"--size", Option::value, "SIZE", "Of each recording; by default 512M on a GPU and 16M on a CPU"},
             {"--quick", Option::flag, "", "The same as --size 1M: shows that all runs, but fills no GPU"}},
            run_bench};
}

}  // namespace skymill
