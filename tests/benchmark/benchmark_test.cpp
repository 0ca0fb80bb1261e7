#include "benchmark/benchmark.h"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "benchmark/workloads.h"
#include "pipeline/wire.h"
#include "planner/plan.h"
#include "support/files.h"
#include "support/program.h"

namespace skymill::test {
namespace {

TEST_CASE("the workloads hold every shipped pipeline and stage, and each fits the smallest recording") {
    SimulatedRecordings recordings(1 << 20);
    std::set<std::string> used{"kernel"};  // What a user's own kernel costs is up to the user.
    for (const Workload& workload : workloads()) {
        CAPTURE(workload.name);
        const Pipeline pipeline = pipeline_of(workload);
        const Plan plan =
            make_plan(wire(pipeline, open_recording(recordings.path(workload.data), pipeline.input)->info()), {});
        for (const Wiring::Stage& stage : plan.wiring.stages) used.insert(stage.type);
        used.insert(workload.name + ".yaml");
    }
    for (const StageType& type : stage_types()) CHECK_MESSAGE(used.contains(type.name), type.name);
    for (const EmbeddedFile& file : shipped_pipelines()) CHECK(used.contains(std::string(file.name)));
}

TEST_CASE("bench gives figures that agree with each other, and leaves no file behind") {
    const TemporaryFolder folder;
    const ProgramRun run = run_shell("TMPDIR=" + shell_word(folder.path()) +
                                     R"( "$SKYMILL" bench --quick --json --only 'vkfft 1024' --only spectrometer)");
    INFO(run.err);
    REQUIRE(run.status == 0);
    CHECK(folder.files().empty());
    const auto devices = nlohmann::json::parse(run.out).at("devices");
    const auto& measured = devices.at(0);
    std::map<std::string, nlohmann::json> figures;
    for (const auto& figure : measured.at("measurements")) figures[figure.at("name")] = figure;
    const auto number = [&](const char* name, const char* key) { return figures.at(name).at(key).get<double>(); };

    CHECK(number("vkfft 1024", "bytes") == 2 << 20);
    CHECK(number("vkfft 1024", "share_of_limit") ==
          doctest::Approx(number("vkfft 1024", "bytes_per_second") /
                          number("memory, read plus written", "bytes_per_second"))
              .scale(0));
    CHECK(number("spectrometer", "bytes") == 1 << 20);
    CHECK(number("spectrometer", "times_real_time") ==
          doctest::Approx(65536 / 100e6 / number("spectrometer", "seconds")).scale(0));
    CHECK(number("unpacking", "bytes") == 5 << 20);
    CHECK(figures.at("fine_channels (spectrum)").at("pipeline") == "spectrometer");
    CHECK_FALSE(figures.contains("survey"));
    CHECK(figures.at("spectrometer").contains("times_cpu") == (devices.size() == 2));
}

TEST_CASE("bench prints a table, and refuses a name that it does not know") {
    const ProgramRun run = run_skymill({"bench", "--quick", "--only", "vkfft 1024"});
    for (const char* part : {"bus, to the device", "vkfft 1024", "% of memory"}) CHECK_CONTAINS(run.out, part);
    const ProgramRun wrong = run_skymill({"bench", "--only", "survy"});
    CHECK(wrong.status == 2);
    CHECK_CONTAINS(wrong.err, "did you mean 'survey'");
}

TEST_CASE("a figure is compared with its like on the CPU, whatever the sizes") {
    const auto stage = [](const char* pipeline, double seconds, Count bytes) {
        return Measurement{Measurement::Kind::stage, "fft", pipeline, seconds, bytes};
    };
    const std::vector<Measurement> cpu{stage("survey", 2, 100), stage("daily", 1, 100), stage("fold", 0, 0)};
    CHECK(speed_against(stage("daily", 4, 1200), cpu) == 3.0);
    CHECK_FALSE(speed_against(stage("fold", 4, 1200), cpu));
    CHECK_FALSE(speed_against(stage("search", 4, 1200), cpu));
}

}  // namespace
}  // namespace skymill::test
