#include <doctest/doctest.h>

#include "pipeline/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

std::string resolved(const std::string& text, const std::vector<std::string>& sets = {}) {
    return parse_pipeline(text, "my.yaml", sets).resolved_text;
}

std::string refusal(const std::string& text, const std::vector<std::string>& sets = {}) {
    try {
        parse_pipeline(text, "my.yaml", sets);
    } catch (const UsageError& error) {
        return error.what();
    }
    return "accepted";
}

Count window_of(const std::string& typed) {
    const Pipeline pipeline =
        parse_pipeline("stages: [{use: metrics, metrics: min, window: " + typed + "}]", "my.yaml");
    return pipeline.stages[0].parameters.samples("window", {"time", 1 << 30, "s", 0, 1e-3});
}

TEST_CASE("a pipeline saved by any editor reads as a clean one") {
    const std::string clean = resolved("name: étoile\nstages:\n  - use: fft\n    length: 64\n  - use: power\n");
    CHECK(resolved("name: étoile\r\nstages:\r\n  - use: fft\r\n    length: 64\r\n  - use: power\r\n") == clean);
    CHECK(resolved("\xEF\xBB\xBFname: étoile\nstages: [{use: fft, length: 64}, {use: power}]") == clean);
    CHECK(resolved("---\nname: 'étoile'  # ★\nstages:\n- {use: fft, length: \"64\"}\n\n- {use: power}\n...\n") ==
          clean);
    CHECK(
        resolved("name: étoile\nparams: {a: &a {use: fft, length: 8}}\nstages: [{<<: *a, length: 64}, {use: power}]") ==
        clean);

    std::string utf16 = "\xFF\xFE";
    for (const char letter : std::string("name: \xE9toile\r\nstages: [{use: fft, length: 64}, {use: power}]\r\n"))
        utf16 += {letter, '\0'};
    CHECK(resolved(utf16) == clean);
}

TEST_CASE("lengths are read as people type them") {
    for (const std::string typed :
         {"10 s", "10s", "10 S", "'10 s'", "10000ms", "1e4", "10000", "010000", "\"10000\"", "10000.0", "+10000"}) {
        INFO(typed);
        CHECK(window_of(typed) == 10'000);
    }
    CHECK(window_of("010") == 10);
    for (const std::string typed :
         {"10.5", "0", "-1", "10 parsecs", "0x10", "1_000", "'1,5 s'", "50%", ".inf", ".nan", "true", "[10]", "1:30"}) {
        INFO(typed);
        CHECK_CONTAINS(error_of([&] { window_of(typed); }), "my.yaml:1");
    }
}

TEST_CASE("a fault of the pipeline is named with its line and a remedy") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"stages:\n  - use: fft\n    lenght: 8", "my.yaml:3"},
        {"stages:\n  - use: fft\n    lenght: 8", "did you mean 'length'?"},
        {"stages:\n  - use: fft\n    length: 8\n    length: 9", "'length' is repeated"},
        {"stages: [{use: ftt}]", "did you mean 'fft'?"},
        {"stages: [{use: sort}]", "'along' is missing"},
        {"stages: [{use: fft, length: 8, taper: han}]", "did you mean 'hann'?"},
        {"stages: [{use: fft, length: 8 MHz}]", "wrong unit"},
        {"stages: [{use: fft, length: $size}]", "'params' has no 'size'"},
        {"stages: [{id: a, use: power, from: b}, {id: b, use: power, from: a}]", "cycle (a reads b reads a)"},
        {"stages: [{use: power}, {use: power}]", "the id 'power' is taken"},
        {"stages: [{use: power, from: inptu}]", "did you mean 'input'?"},
        {"stages: [{use: power}]\noutputs: [powr]", "my.yaml:2"},
        {"stages:\n- {use: aggregate, over: channel}\n- {use: sort, along: channel}", "my.yaml:3: stage 'sort'"},
        {"stages: [{id: m, use: metrics, metrics: [min, max]}, {use: power}]", "name one of m.min, m.max"},
        {"stages: [{id: a/b, use: power}]", "cannot be a name"},
        {"name: ../up\nstages: [{use: power}]", "must not be empty or hold a '/'"},
        {"input: {tsmap: 1 ms}\nstages: [{use: power}]", "did you mean 'tsamp'?"},
        {"stages:\n\t- use: power", "spaces, not tabs"},
        {"stages: [{use: power}]\n---\nstages: [{use: power}]", "a second YAML document"},
        {"name:\u00A0a\nstages: [{use: power}]", "non-breaking spaces"},
        {"name: a\rstages: [{use: power}]\r", "line ends"},
        {"", "this is not a pipeline"}};
    for (const auto& [text, part] : cases) CHECK_CONTAINS(refusal(text), part);
}

TEST_CASE("--set reaches parameters, stages and the input, and changes the fingerprint") {
    const Pipeline plain = load_pipeline("survey");
    const Pipeline changed =
        load_pipeline("survey", {"length=512", "fourier.taper=hann", "input.tsamp=2 ms", "stats.metrics=[min, p5]"});
    for (const char* part : {"length: 512", "taper: hann", "tsamp: 2 ms", "metrics: [min, p5]"})
        CHECK_CONTAINS(changed.resolved_text, part);
    CHECK(changed.fingerprint != plain.fingerprint);
    CHECK(load_pipeline("survey", {"length=2048"}).fingerprint == plain.fingerprint);
    CHECK_CONTAINS(error_of([] { load_pipeline("survey", {"lenght=8"}); }), "--set lenght=8");
    CHECK_CONTAINS(error_of([] { load_pipeline("survey", {"length=-8"}); }), "--set length=-8");
    CHECK_CONTAINS(error_of([] { load_pipeline("surveys"); }), "did you mean 'survey'?");
}

TEST_CASE("the resolved text is the same pipeline") {
    for (const char* name : {"survey", "bursts", "search", "spectrometer"}) {
        const std::string text = load_pipeline(name).resolved_text;
        CHECK(resolved(text) == text);
    }
}

TEST_CASE("pipelines past the limits are refused") {
    CHECK_CONTAINS(refusal("stages: " + std::string(40, '[') + std::string(40, ']')), "nested more than 32 deep");
    CHECK_CONTAINS(refusal("stages: " + std::string(100'000, '[')), "my.yaml");
    std::string many = "stages:\n";
    for (int i = 0; i < 257; ++i) many += fmt::format("- {{id: s{}, use: power}}\n", i);
    CHECK_CONTAINS(refusal(many), "limit of 256 stages");
    std::string doubling = "params:\n  a0: &a0 [x, x]\n";
    for (int i = 1; i < 28; ++i) doubling += fmt::format("  a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    CHECK_CONTAINS(refusal(doubling), "more than 300000 values");
    CHECK_CONTAINS(error_of([] { load_pipeline("/dev/zero"); }), "limit of 4.0 MiB");
}

}  // namespace
}  // namespace skymill::test
