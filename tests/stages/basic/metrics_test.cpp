#include <doctest/doctest.h>

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

double percentile_twin(std::vector<double> values, double percent) {
    std::ranges::sort(values);
    const double position = percent / 100 * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], position - std::floor(position));
}

double moment_twin(const std::vector<double>& values, double centre, int power) {
    double sum = 0;
    for (const double value : values) sum += std::pow(value - centre, power);
    return sum / static_cast<double>(values.size());
}

std::map<std::string, double> metrics_twin(const std::vector<double>& window) {
    std::vector<double> values;
    std::ranges::copy_if(window, std::back_inserter(values), [](double value) { return std::isfinite(value); });
    const auto [lowest, highest] = std::ranges::minmax(values);
    const double mean = moment_twin(values, 0, 1);
    const double variance = moment_twin(values, mean, 2);
    const double median = percentile_twin(values, 50);
    std::vector<double> distances;
    std::vector<double> kept;
    for (const double value : values) {
        distances.push_back(std::abs(value - median));
        if (distances.back() <= 3 * std::sqrt(variance)) kept.push_back(value);
    }
    return {{"min", lowest},
            {"max", highest},
            {"argmin", std::ranges::find(window, lowest) - window.begin()},
            {"argmax", std::ranges::find(window, highest) - window.begin()},
            {"mean", mean},
            {"std", std::sqrt(variance)},
            {"variance", variance},
            {"skewness", moment_twin(values, mean, 3) / std::pow(variance, 1.5)},
            {"kurtosis", moment_twin(values, mean, 4) / variance / variance - 3},
            {"median", median},
            {"mad", percentile_twin(distances, 50)},
            {"p25", percentile_twin(values, 25)},
            {"p99.9", percentile_twin(values, 99.9)},
            {"clipped_mean", moment_twin(kept, 0, 1)},
            {"clipped_std", std::sqrt(moment_twin(kept, moment_twin(kept, 0, 1), 2))},
            {"count", values.size()}};
}

std::string all_metrics(const std::string& settings) {
    return "stages: [{id: m, use: metrics, " + settings +
           ", metrics: [min, max, argmin, argmax, mean, std, variance, "
           "skewness, kurtosis, median, mad, p25, p99.9, clipped_mean, clipped_std, count]}]";
}

void check_window(const Results& results, const std::vector<Count>& index, const std::vector<double>& window) {
    for (const auto& entry : metrics_twin(window)) {
        const std::string& name = entry.first;
        const double expected = entry.second;
        const double value = results["m/" + name].at(index);
        INFO(name, " of window ", index[0], ": ", value, " against ", expected);
        const bool picked = name.starts_with("arg") || name == "min" || name == "max" || name == "count";
        const bool ordered = name == "median" || name == "mad" || name[0] == 'p';
        const bool shape = name == "skewness" || name == "kurtosis";
        const double allowed = picked ? 0 : shape ? 1e-4 : (ordered ? 1.2e-7 : 1e-5) * std::abs(expected);
        CHECK((std::isnan(expected) ? std::isnan(value) : std::abs(value - expected) <= allowed));
    }
}

void check_along_time(Samples& samples, Count window, Count step, const RunSettings& settings) {
    INFO("window ", window, ", block ", settings.block, ", as GPU ", settings.as_gpu);
    const Results results =
        run_pipeline(all_metrics(fmt::format("window: {}, step: {}", window, step)), samples, settings);
    const Count channels = samples.info.row_size();
    const Count windows = whole_windows(samples.info.rows(), window, step);
    REQUIRE(results["m/min"].shape() == std::vector<Count>{windows, 1, 1, channels});
    for (Count i = 0; i < windows * channels; ++i) {
        std::vector<double> values(window);
        for (Count t = 0; t < window; ++t) values[t] = samples.at(i / channels * step + t, 0, 0, i % channels);
        check_window(results, {i / channels, 0, 0, i % channels}, values);
    }
}

TEST_CASE("metrics match their twins for windows of any length") {
    for (const Count window : {1, 7, 100, 255, 256, 257, 800, 4096, 4097, 100'000}) {
        Samples samples(window * 5 / 2 + 1, 1, 1, window > 5000 ? 1 : 3);
        samples.noise(window, 20, 2);
        if (window > 1) samples.at(window / 3, 0, 0, 0) = NAN;
        const Count step = std::max<Count>(window * 2 / 3, 1);
        check_along_time(samples, window, step, {.block = 977});
        // A CPU is slow to compile the GPU's variants, so it takes one of each depth.
        if (window == 7 || window == 800 || window == 4096 || window == 4097) {
            check_along_time(samples, window, step, {.as_gpu = true});
        }
    }
}

TEST_CASE("metrics hold for ties, steps longer than the window, a far mean and huge samples") {
    for (const bool as_gpu : {false, true}) {
        Samples coarse(4000, 1, 1, 2);
        for (float& value : coarse.noise(1, 10).values) value = std::round(value);
        check_along_time(coarse, 800, 1100, {.block = 300, .as_gpu = as_gpu});
        check_along_time(Samples(1600, 1, 1, 2).noise(2, 1e4, 1), 800, 800, {.as_gpu = as_gpu});
        check_along_time(Samples(1600, 1, 1, 2).noise(3, 1e15, 1e14), 800, 800, {.as_gpu = as_gpu});
    }
}

TEST_CASE("metrics along another axis") {
    Samples samples(3, 200, 1, 5);
    const Results results = run_pipeline(all_metrics("window: 100, along: beam"), samples.noise(4, 9));
    REQUIRE(results["m/mad"].shape() == std::vector<Count>{3, 2, 1, 5});
    for (Count i = 0; i < 30; ++i) {
        std::vector<double> values(100);
        for (Count beam = 0; beam < 100; ++beam) values[beam] = samples.at(i / 10, i / 5 % 2 * 100 + beam, 0, i % 5);
        check_window(results, {i / 10, i / 5 % 2, 0, i % 5}, values);
    }
}

TEST_CASE("a window of missing samples is missing, and its neighbours are not") {
    Samples samples(200, 1, 1, 1);
    std::fill_n(samples.noise(5).values.begin(), 100, INFINITY);
    const Results results = run_pipeline(all_metrics("window: 100"), samples);
    for (const auto& [name, output] : results.streams) {
        CHECK((name == "m/count" ? output.values[0] == 0 : std::isnan(output.values[0])));
        CHECK(std::isfinite(output.values[1]));
    }
    CHECK(std::get<Count>(results.attributes.at("samples_missing")) == 100);
    CHECK(results.warnings.empty());
}

TEST_CASE("a variance too large for a float is reported") {
    const Results results = run_pipeline(all_metrics("window: 100"), Samples(100, 1, 1, 1).noise(6, 0, 1e30F));
    CHECK(std::isinf(results["m/variance"].values[0]));
    CHECK(results["m/std"].values[0] == doctest::Approx(1e30).epsilon(0.3));
    REQUIRE(results.warnings.size() == 1);
    CHECK_CONTAINS(results.warnings[0], "stage 'm' overflowed");
}

TEST_CASE("an unknown metric gets a suggestion") {
    const auto run = [] { run_pipeline("stages: [{use: metrics, metrics: [medain]}]", Samples(4, 1, 1, 1)); };
    CHECK_CONTAINS(error_of(run), "test.yaml:1: stage 'metrics': there is no metric 'medain'; did you mean 'median'?");
}

}  // namespace
}  // namespace skymill::test
