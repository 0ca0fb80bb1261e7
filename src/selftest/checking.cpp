#include "selftest/checking.h"

#include <cmath>

#include "core/error.h"

namespace skymill {

void CheckingSink::Writer::write(const Box& box, std::span<const std::byte> values) {
    sink.write(box, values);
    written.resize(info.rows() * info.row_size());
    for_each_run(lengths_of(info.axes), box, [&](Count offset, Count count) {
        for (Count i = offset; i < offset + count; ++i) {
            if (written.at(i)) fail("a value of {} was written twice", name);
            written[i] = true;
        }
    });
}

StreamSink& CheckingSink::add_stream(const std::string& group, const std::string& name, const StreamInfo& info) {
    StreamSink& sink = MemorySink::add_stream(group, name, info);
    return checks_.emplace_back(group + "/" + name, sink, streams.at(group + "/" + name).info);
}

void CheckingSink::commit(const Attributes& root) {
    MemorySink::commit(root);
    for (const Writer& check : checks_) {
        if (std::ranges::count(check.written, true) < check.info.rows() * check.info.row_size())
            fail("part of {} was never written", check.name);
    }
}

RecordingInfo plain_recording(Count times, Count beams, Count pols, Count channels, bool complex) {
    RecordingInfo info;
    info.samples.complex = complex;
    info.axes = {{"time", times, "s", 0, 1e-3}, {"beam", beams}, {"pol", pols}, {"channel", channels, "MHz", 1500, -1}};
    info.observation.start = Epoch(60000);
    info.observation.channel_width = -1;
    return info;
}

double relative_rms(const std::vector<double>& values, const std::vector<double>& reference) {
    if (values.size() != reference.size()) return INFINITY;
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::isnan(values[i]) != std::isnan(reference[i])) return INFINITY;
        if (std::isnan(values[i])) continue;
        error += (values[i] - reference[i]) * (values[i] - reference[i]);
        size += reference[i] * reference[i];
    }
    return error == 0 ? 0 : std::sqrt(error / size);
}

}  // namespace skymill
