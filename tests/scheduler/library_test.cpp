#include <doctest/doctest.h>

#include "io/memory.h"
#include "scheduler/run.h"
#include "selftest/checking.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {

TEST_CASE("an array in memory goes in as its own type, and the outputs keep theirs") {
    RecordingInfo info = plain_recording(3, 1, 1, 6);
    info.samples.type = SampleType::uint4;
    // The samples are 0 to 15, 0 and 1.
    const std::vector<std::uint8_t> packed{0x10, 0x32, 0x54, 0x76, 0x98, 0xBA, 0xDC, 0xFE, 0x10};
    MemoryReader reader(info, std::as_bytes(std::span(packed)));
    MemorySink sink;
    const RunReport report = run_recording(
        device(), parse_pipeline("stages: [{id: x, use: select, channel: {from: 1, to: 4}}]", "x.yaml"), reader, sink);
    const MemorySink::Stream& stream = sink.streams.at("x/data");
    CHECK(stream.values() == std::vector<double>{1, 2, 3, 7, 8, 9, 13, 14, 15});
    CHECK(stream.bytes.size() == 9 * sizeof(float));
    CHECK(report.samples_read == 3);
    CHECK(sink.attributes.at("samples_read") == Value(Count{3}));

    CHECK_CONTAINS(error_of([&] { return MemoryReader(info, std::as_bytes(std::span(packed)).first(8)); }),
                   "take 9 bytes, but 8");
    info.axes.pop_back();
    CHECK_CONTAINS(error_of([&] { return MemoryReader(info, {}); }), "axes are time, beam, pol and channel");
}

TEST_CASE("a token stops its own run, and no later one") {
    const Samples samples(4096, 1, 1, 4);
    MemoryReader reader(samples.info, std::as_bytes(std::span(samples.values)));
    const Pipeline pipeline = parse_pipeline("stages: [{id: x, use: select, time: all}]", "x.yaml");
    const std::stop_source stop;
    MemorySink stopped;
    const RunOptions options{
        .block = 64, .stop = stop.get_token(), .on_progress = [&](double, Count) { stop.request_stop(); }};
    CHECK_THROWS_AS(run_recording(device(), pipeline, reader, stopped, options), Interrupted);
    MemorySink whole;
    CHECK(run_recording(device(), pipeline, reader, whole, {.block = 64}).samples_read == 4096);
}

}  // namespace skymill::test
