#include "stack/made_days.h"

#include <cmath>
#include <random>

#include "io/result/result_file.h"

namespace skymill::test {
namespace {

void put(OutputSink& sink, const std::string& group, const StreamInfo& info, const std::vector<float>& values) {
    Box all;
    for (const Axis& axis : info.axes) all.push_back({0, axis.length});
    sink.add_stream(group, "data", info).write(all, std::as_bytes(std::span(values)));
}

}  // namespace

std::string MadeDay::write(const TemporaryFolder& folder, const std::string& name) const {
    std::mt19937 generator(number);
    std::gamma_distribution<double> power(independent, 1 / independent);
    std::vector<float> spectra;
    std::vector<float> noises;
    for (const float level : noise) {
        for (Count entry = 0; entry < entries; ++entry) {
            spectra.push_back(entry < 12 || std::isnan(level) ? NAN : static_cast<float>(power(generator)));
        }
        noises.insert(noises.end(), channels, level);
    }
    for (const Count entry : {70, 140, 210, 280}) spectra[entries + entry] += pulsar;
    spectra[entries + 340] += line;

    const Axis beams{"beam", 2};
    StreamInfo info{.axes = {beams, {"bin", entries, "Hz", 0, 0.05}},
                    .streamed = false,
                    .observation = {.start = Epoch(60000 + number + mjd_offset)},
                    .attributes = {{"entries_per_bin", Count{2}},
                                   {"fft_samples", entries - 1},
                                   {"tsamp", 10.0 / static_cast<double>(entries - 1)},
                                   {"lst_from", lst_from},
                                   {"lst_to", lst_from + 0.003},
                                   {"site_longitude", 37.63}}};
    std::string path = folder / (name.empty() ? "day" + std::to_string(number) + ".daily.h5" : name);
    const auto sink = create_result(path);
    put(*sink, "spectrum", info, spectra);
    info.axes = {{"time", 1, "s"}, beams, {"channel", channels, "MHz", 110, 0.25}};
    info.streamed = true;
    put(*sink, "noise", info, noises);
    sink->commit({});
    return path;
}

std::vector<std::string> write_days(const TemporaryFolder& folder, Range numbers, MadeDay day) {
    std::vector<std::string> paths;
    for (Count number = numbers.first; number < numbers.end(); ++number) {
        day.number = static_cast<int>(number);
        paths.push_back(day.write(folder));
    }
    return paths;
}

ProgramRun stack_into(const std::string& stack, std::vector<std::string> words) {
    words.insert(words.begin(), "stack");
    words.insert(words.end(), {"-o", stack});
    return run_skymill(words);
}

}  // namespace skymill::test
