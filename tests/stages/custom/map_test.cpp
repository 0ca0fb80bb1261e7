#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "pipeline/pipeline.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

std::string formula(const std::string& text, const std::string& more = "") {
    return fmt::format("stages: [{{id: y, use: map, expr: '{}', {}}}]\noutputs: [y]", text, more);
}

std::string formula_error(const std::string& text, const std::string& more = "") {
    try {
        parse_pipeline(formula(text, more), "p.yaml");
    } catch (const UsageError& error) {
        return error.what();
    }
    return "";
}

/// Works out every formula in one kernel: channel c of the result is formula c of the sample in channel c.
std::vector<double> each_of(const std::vector<std::string>& formulas, float x) {
    std::string text;
    for (std::size_t i = 0; i < formulas.size(); ++i)
        text += fmt::format("channel_index == {} ? ({}) : ", i, formulas[i]);
    Samples samples(1, 1, 1, std::ssize(formulas));
    std::ranges::fill(samples.values, x);
    return run_pipeline(formula(text + "nan"), samples)["y"].values;
}

void check_formulas(const std::vector<std::pair<std::string, double>>& cases, float x) {
    std::vector<std::string> formulas;
    formulas.reserve(cases.size());
    for (const auto& entry : cases) formulas.push_back(entry.first);
    const std::vector<double> values = each_of(formulas, x);
    for (std::size_t i = 0; i < cases.size(); ++i) {
        INFO(cases[i].first, " gives ", values[i]);
        CHECK((std::isnan(cases[i].second) ? std::isnan(values[i]) : values[i] == doctest::Approx(cases[i].second)));
    }
}

}  // namespace

TEST_CASE("map follows the usual rules of arithmetic") {
    check_formulas({{"1 / 2", 0.5},
                    {"010", 10},
                    {"2 + 3 * 4", 14},
                    {"8 - 2 - 1", 5},
                    {"-x^2", -0.25},
                    {"2^3^2", 512},
                    {"2 ** -1", 0.5},
                    {"(-2)^3", -8},
                    {"-7 % 3", 2},
                    {"1e-3 + .5", 0.501},
                    {"x < 1 && x >= 0.5", 1},
                    {"x > 1 || x != 0.5", 0},
                    {"!x", 0},
                    {"x <= 0 ? 1 : x == 0.5 ? 2 : 3", 2},
                    {"- -x", 0.5},
                    {"pi + e", std::numbers::pi + std::numbers::e}},
                   0.5F);
}

TEST_CASE("map's functions are those of C and NumPy") {
    const double x = 0.5;
    check_formulas({{"abs(-x)", x},
                    {"sqrt(x)", std::sqrt(x)},
                    {"exp(x)", std::exp(x)},
                    {"log(x)", std::log(x)},
                    {"log2(x)", -1},
                    {"log10(x)", std::log10(x)},
                    {"sin(x)", std::sin(x)},
                    {"cos(x)", std::cos(x)},
                    {"tan(x)", std::tan(x)},
                    {"asin(x)", std::asin(x)},
                    {"acos(x)", std::acos(x)},
                    {"atan(x)", std::atan(x)},
                    {"atan2(x, -1)", std::atan2(x, -1)},
                    {"sinh(x)", std::sinh(x)},
                    {"cosh(x)", std::cosh(x)},
                    {"tanh(x)", std::tanh(x)},
                    {"erf(x)", std::erf(x)},
                    {"erfc(x)", std::erfc(x)},
                    {"floor(-x)", -1},
                    {"ceil(x)", 1},
                    {"round(x + 2)", 2},
                    {"sign(-x)", -1},
                    {"min(x, 0)", 0},
                    {"max(x, 0)", x},
                    {"clamp(x, 1, 2)", 1},
                    {"hypot(3, 4)", 5},
                    {"pow(x, 3)", 0.125},
                    {"angle(-x)", std::numbers::pi},
                    {"real(x) + imag(x) + conj(x)", 1},
                    {"isfinite(x) - isnan(x)", 1}},
                   0.5F);
}

TEST_CASE("map keeps a missing value missing, unless asked about it") {
    const double missing = NAN;
    check_formulas({{"max(x, 0)", missing},
                    {"min(0, x)", missing},
                    {"clamp(x, 0, 1)", missing},
                    {"x > 3", missing},
                    {"x > 3 ? 0 : 1", missing},
                    {"x^0", missing},
                    {"sign(x)", missing},
                    {"!x", missing},
                    {"x && 1", missing},
                    {"isnan(x) ? 7 : x", 7},
                    {"isnan(x) || x > 3", 1},
                    {"isfinite(x) && x > 3", 0}},
                   NAN);
}

TEST_CASE("map sees coordinates and constants, in any block, tile or pipe") {
    Samples samples = Samples(301, 3, 2, 67).noise(1);
    std::vector<double> expected;
    for (std::size_t i = 0; i < samples.values.size(); ++i) {
        const std::size_t time = i / 402, beam = i / 134 % 3, channel = i % 67;
        expected.push_back(2.5 * samples.values[i] + 1e-3 * time + beam + (1500.0 - channel) / 100 - channel + time);
    }
    const std::string pipeline = formula("gain * x + time + beam + channel / 100 - channel_index + time_index",
                                         "constants: {gain: 2.5}, unit: Jy");
    for (const RunSettings& settings :
         {RunSettings{}, {.block = 37}, {.block = 64, .as_pipe = true}, {.block = 301, .memory = 600'000}}) {
        const Results results = run_pipeline(pipeline, samples, settings);
        CHECK(relative_rms(results["y"].values, expected) < 1e-6);
        CHECK(results["y"].info.unit == "Jy");
        CHECK((results.most_tiles > 1) == (settings.memory > 0));
    }
}

TEST_CASE("indices past 2^24 are exact, with or without doubles") {
    constexpr Count first = (Count{1} << 24) + 1;
    const Samples samples(first + 6, 1, 1, 1);
    const std::string pipeline = fmt::format(
        "stages: [{{use: map, expr: 'x + time_index % 3 + 10 * (time_index == {0} + 2) + 100 * (time_index - {0})'}},"
        " {{id: y, use: select, time: {{from: {0}}}}}]\noutputs: [y]",
        first);
    for (const bool without_doubles : {false, true}) {
        CHECK(run_pipeline(pipeline, samples, {.without_doubles = without_doubles})["y"].values ==
              std::vector<double>{2, 100, 211, 302, 400, 501});
    }
}

TEST_CASE("what map works out from coordinates has all the digits of a double, with or without doubles") {
    // Each formula leaves only digits that a float would have lost. The `t` of the host is `time`.
    constexpr double two_pi = 2 * std::numbers::pi;
    const auto rest = [](double a, double b) { return a - b * std::floor(a / b); };
    const std::vector<std::pair<std::string, std::function<double(double)>>> cases{
        {"(time + 1e9) % 1", [](double t) { return std::fmod(t + 1e9, 1); }},
        {"(0.1 - time * 7e9) % 4", [&](double t) { return rest(0.1 - t * 7e9, 4); }},
        {"(time / 3e-12) % 1", [](double t) { return std::fmod(t / 3e-12, 1); }},
        {"floor(-time * 1e9) % 7", [&](double t) { return rest(std::floor(-t * 1e9), 7); }},
        {"ceil(time * 1e9) % 7", [](double t) { return std::fmod(std::ceil(t * 1e9), 7); }},
        {"round(time * 1e9) % 7", [](double t) { return std::fmod(std::rint(t * 1e9), 7); }},
        {"clamp(abs(-time) + 2^40, 2^40 + 5, 2^40 + 50) - 2^40",
         [](double t) { return std::clamp(t + 0x1p40, 0x1p40 + 5, 0x1p40 + 50) - 0x1p40; }},
        {"(time + 1e9 > 1e9 + 30 ? time + 1e9 : 1e9) - 1e9", [](double t) { return t > 30 ? t + 1e9 - 1e9 : 0; }},
        {"sin(1e7 * sqrt(time))", [](double t) { return std::sin(1e7 * std::sqrt(t)); }},
        {"cos(1e9 * (time + 1)^-3)", [](double t) { return std::cos(1e9 / std::pow(t + 1, 3)); }},
        {"imag(exp(-2 * pi * j * 1e6 * time / 3))", [&](double t) { return -std::sin(two_pi * 1e6 * t / 3); }},
        {"isnan(time + nan) + isnan(time % 0) + (1 / (time - time) > 1e38)", [](double) { return 3; }}};
    Samples samples(500, 1, 1, std::ssize(cases));
    samples.info.axes[time_axis].step = 0.123456789123;
    std::string text;
    for (std::size_t i = 0; i < cases.size(); ++i)
        text += fmt::format("channel_index == {} ? {} : ", i, cases[i].first);
    for (const bool without_doubles : {false, true}) {
        const Results results = run_pipeline(formula(text + "x"), samples, {.without_doubles = without_doubles});
        for (Count i = 0; i < std::ssize(cases); ++i) {
            double worst = 0;
            for (Count row = 0; row < samples.info.rows(); ++row) {
                const double error = results["y"].at({row, 0, 0, i}) - cases[i].second(samples.info.axes[0].at(row));
                if (!std::isnan(worst) && !(std::abs(error) <= worst)) worst = std::abs(error);
            }
            INFO(cases[i].first, without_doubles ? " without doubles" : "");
            CHECK(worst < 1e-5);
        }
    }
}

TEST_CASE("map repeats an input that lacks an axis, and holds one that is coarser in time") {
    Samples samples = Samples(103, 2, 1, 5).noise(2);
    const std::string pipeline = R"(
stages:
  - {id: level, use: aggregate, from: input, by: {time: 10}, op: mean}
  - {id: band, use: aggregate, from: input, over: [time, beam], op: max}
  - {id: first, use: select, from: input, channel: [0]}
  - {id: y, use: map, from: [level, input, band, first], inputs: [level, x, band, first], expr: "(x - level) / band + first"}
outputs: [level, band, y])";
    for (const Count block : {0, 7}) {
        const Results results = run_pipeline(pipeline, samples, {.block = block});
        REQUIRE(results["y"].shape() == std::vector<Count>{100, 2, 1, 5});
        std::vector<double> expected;
        for (Count i = 0; i < 1000; ++i) {
            const Count time = i / 10, beam = i / 5 % 2, channel = i % 5;
            expected.push_back((samples.values[i] - results["level"].at({time / 10, beam, 0, channel})) /
                                   results["band"].at({0, channel}) +
                               samples.at(time, beam, 0, 0));
        }
        CHECK(relative_rms(results["y"].values, expected) < 1e-6);
    }
}

TEST_CASE("map works on dedispersed series as they lie") {
    const Results results = run_pipeline(R"(
stages:
  - {id: series, use: dedisperse, dms: [0, 300, 900], resolution: 0}
  - {id: top, use: aggregate, over: [time], op: max}
  - {id: y, use: map, from: [series, top], expr: "x / y + dm + time_index"}
outputs: [series, top, y])",
                                         Samples(200, 2, 1, 8).noise(5), {.block = 33});
    std::vector<double> expected = results["series/x1"].values;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        const std::size_t time = i / 6;
        expected[i] = expected[i] / results["top/x1"].values[i % 6] + std::array{0, 300, 900}[i % 3] + time;
    }
    CHECK(relative_rms(results["y/x1"].values, expected) < 1e-7);
}

TEST_CASE("map refuses inputs that do not line up") {
    const auto error_with = [](const std::string& selection) {
        return error_of([&] {
            run_pipeline("stages: [{id: part, use: select, " + selection +
                             "}, {use: map, from: [input, part], expr: x + y}]\noutputs: [map]",
                         Samples(20, 1, 1, 4));
        });
    };
    CHECK_CONTAINS(error_with("channel: [0, 1]"), "'y' has 2 entries along channel");
    CHECK_CONTAINS(error_with("time: {from: 3}"), "must start together");
}

TEST_CASE("map does complex arithmetic, near the limits of a float too") {
    Samples samples = Samples(50, 1, 1, 3, true).noise(3, 0, 1e25F);
    const Results results =
        run_pipeline(formula("conj(x) / x * exp(j * 0.5) + complex(angle(x), abs(x) / 1e25)^2"), samples);
    std::vector<double> expected;
    for (std::size_t i = 0; i < samples.values.size(); i += 2) {
        const std::complex<double> x(samples.values[i], samples.values[i + 1]);
        const auto y = conj(x) / x * std::polar(1.0, 0.5) + pow(std::complex(arg(x), abs(x) / 1e25), 2);
        expected.insert(expected.end(), {y.real(), y.imag()});
    }
    CHECK(relative_rms(results["y"].values, expected) < 1e-5);
    CHECK_CONTAINS(error_of([&] { run_pipeline(formula("log10(x)"), samples); }), "'log10' needs real values");
}

TEST_CASE("map reports a result that is too large, and reaches it in double precision") {
    Samples samples(4, 1, 1, 1);
    samples.values = {1, 1e30F, 2, 3};
    CHECK(run_pipeline(formula("x * x"), samples).warnings.size() == 1);
    samples.values[1] = 0;
    const Results pole = run_pipeline(formula("10 * log10(x)"), samples);
    CHECK(pole["y"].values[1] == -INFINITY);
    CHECK(pole.warnings.empty());
    if (!device().info().doubles) return;
    CHECK(run_pipeline(formula("x * 1e200 / 3", "precision: double"), samples)["y"].values[0] == 1e200 / 3);
}

TEST_CASE("a formula's faults are named, and none of its text reaches the compiler") {
    CHECK_CONTAINS(formula_error("10 * log1O(x)"),
                   "p.yaml:1: expr: there is no function 'log1O'; did you mean 'log10'?");
    CHECK_CONTAINS(formula_error("chanel * x"), "did you mean 'channel'?");
    CHECK_CONTAINS(formula_error("x + y"), "'y' is no input");
    CHECK_CONTAINS(formula_error("(x + 1"), "expected ')' at the end");
    CHECK_CONTAINS(formula_error("2x"), "expected an operator at 'x'");
    CHECK_CONTAINS(formula_error("1,5 * x"), "expected an operator at ',5 * x'");
    CHECK_CONTAINS(formula_error("x; out[0] = 1"), "expected an operator at ';");
    CHECK_CONTAINS(formula_error("get_global_id(0)"), "there is no function");
    CHECK_CONTAINS(formula_error("x − 1"), "not plain ASCII");
    CHECK_CONTAINS(formula_error("0 < x < 1"), "cannot be chained");
    CHECK_CONTAINS(formula_error("min(x)"), "takes 2 arguments, not 1");
    CHECK_CONTAINS(formula_error("x * 1e39"), "beyond single precision");
    CHECK_CONTAINS(formula_error("x * $gain"), "constants: {a: $a}");
    CHECK_CONTAINS(formula_error("a * x", "constants: {a: 1);}"), "p.yaml:1: a: ");
    CHECK_CONTAINS(formula_error("x", "constants: {x: 1}"), "the name of an input");
    CHECK_CONTAINS(formula_error("a", "inputs: [a, b]"), "2 names");
    CHECK_CONTAINS(formula_error(std::string(100000, '(')), "nested too deeply");
}

}  // namespace skymill::test
