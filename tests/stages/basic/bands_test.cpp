#include <doctest/doctest.h>

#include <cmath>

#include "core/file.h"
#include "support/files.h"
#include "support/pipeline.h"
#include "support/program.h"

namespace skymill::test {
namespace {

using BandWeights = std::vector<std::vector<double>>;

std::string bands_pipeline(const std::string& parameters) {
    return "{stages: [{id: b, use: bands, from: input, " + parameters + "}], outputs: [b]}";
}

std::string as_yaml(const BandWeights& weights) {
    std::string text = "weights: [";
    for (const auto& row : weights) {
        text += "[";
        for (const double weight : row) text += fmt::format("{},", weight);
        text += "],";
    }
    return text + "]";
}

std::vector<double> twin_bands(const Samples& samples, const BandWeights& weights, bool mean = false) {
    const std::size_t channels = weights[0].size();
    std::vector<double> sums;
    for (std::size_t line = 0; line < samples.values.size(); line += channels) {
        for (const auto& row : weights) {
            double sum = 0;
            double present = 0;
            for (std::size_t c = 0; c < channels; ++c) {
                if (!std::isfinite(samples.values[line + c])) continue;
                sum += row[c] * samples.values[line + c];
                present += std::abs(row[c]);
            }
            sums.push_back(present == 0 ? NAN : mean ? sum / present : sum);
        }
    }
    return sums;
}

BandWeights wavy_weights(Count bands, Count channels) {
    BandWeights weights(bands);
    for (Count i = 0; i < bands * channels; ++i)
        weights[i / channels].push_back(static_cast<double>(i * 7 % 11) / 4 - 1.125);
    return weights;
}

TEST_CASE("bands agrees with its twin at awkward sizes and any block") {
    for (const Count channels : {1, 13, 255, 257, 2051}) {
        for (const Count bands : {1, 17}) {
            CAPTURE(channels);
            CAPTURE(bands);
            const Samples samples = Samples(37, 2, 1, channels).noise(1, 3);
            const BandWeights weights = wavy_weights(bands, channels);
            const Output whole = run_pipeline(bands_pipeline(as_yaml(weights)), samples)["b"];
            CHECK(whole.shape() == std::vector<Count>{37, 2, 1, bands});
            CHECK(relative_rms(whole.values, twin_bands(samples, weights)) < 2e-6);
            CHECK(run_pipeline(bands_pipeline(as_yaml(weights)), samples, {.block = 5})["b"].values == whole.values);
        }
    }
}

TEST_CASE("named ranges give a labelled axis at the bands' centres") {
    const Samples samples = Samples(9, 1, 1, 8).noise(2);
    const Output out = run_pipeline(
        bands_pipeline("ranges: {high: {from: 1497.5 MHz, to: 1.6 GHz}, wide: {from: 1, to: 7}, low: {from: 6}}"),
        samples)["b"];
    const BandWeights weights{{1, 1, 1, 0, 0, 0, 0, 0}, {0, 1, 1, 1, 1, 1, 1, 0}, {0, 0, 0, 0, 0, 0, 1, 1}};
    CHECK(relative_rms(out.values, twin_bands(samples, weights)) < 1e-6);
    CHECK(out.info.axis("band").labels == std::vector<std::string>{"high", "wide", "low"});
    CHECK(out.info.axis("band").coordinates() == std::vector<double>{1499, 1496.5, 1493.5});
}

TEST_CASE("a missing sample spoils no band, and a band of nothing else is missing") {
    Samples samples = Samples(4, 1, 1, 4).noise(3, 10);
    samples.at(0, 0, 0, 0) = NAN;
    samples.at(1, 0, 0, 2) = samples.at(1, 0, 0, 3) = INFINITY;
    samples.at(2, 0, 0, 2) = NAN;
    samples.at(2, 0, 0, 3) = 0;
    const BandWeights weights{{1, 2, 0, 0}, {0, 0, 3, 1}, {1, 1, 1, 1}};
    for (const bool mean : {false, true}) {
        const Output out = run_pipeline(bands_pipeline(as_yaml(weights) + (mean ? ", op: mean" : "")), samples)["b"];
        CHECK(relative_rms(out.values, twin_bands(samples, weights, mean)) < 1e-6);
        CHECK(std::isnan(out.at({1, 0, 0, 1})));
        CHECK(out.at({2, 0, 0, 1}) == 0);
    }
}

TEST_CASE("a band of a million channels keeps its accuracy") {
    const Count channels = 1 << 20;
    const Samples samples = Samples(2, 1, 1, channels).noise(4, 1000, 10);
    const Output out = run_pipeline(bands_pipeline("ranges: {all: {from: 0}}"), samples)["b"];
    CHECK(relative_rms(out.values, twin_bands(samples, {std::vector<double>(channels, 1)})) < 1e-6);
}

TEST_CASE("bands sums channels that are not the last axis, also of a stream with no rows") {
    const Results results = run_pipeline(R"(
        stages:
          - {use: fft, from: input, length: 64}
          - {use: power}
          - {id: spectra, use: aggregate, over: [time], op: sum}
          - {use: bands, ranges: {all: {from: 0}}}
          - {id: total, use: aggregate, from: spectra, over: [channel], op: sum}
        outputs: [bands, total])",
                                         Samples(128, 2, 1, 5).noise(5));
    CHECK(relative_rms(results["bands"].values, results["total"].values) < 1e-6);
}

TEST_CASE("an overflow in bands is reported, not passed off as missing") {
    const Results results = run_pipeline(bands_pipeline("weights: [1e30, 1e30]"), Samples(3, 1, 1, 2).noise(6, 1e15));
    CHECK(std::isinf(results["b"].values[0]));
    REQUIRE(results.warnings.size() == 1);
    CHECK_CONTAINS(results.warnings[0], "'b'");
}

TEST_CASE("weights come from a text file as spreadsheets and NumPy save it") {
    const TemporaryFolder folder;
    const Samples samples = Samples(3, 1, 1, 3).noise(7);
    const auto from_file = [&](const std::string& text) {
        write_text_file(folder / "poids é.csv", text);
        return run_pipeline(bands_pipeline("weights: '" + folder / "poids é.csv" + "'"), samples)["b"].values;
    };
    const auto expected = twin_bands(samples, {{1, 0.5, 0}, {-2, 0, 1}});
    CHECK(relative_rms(from_file("\xEF\xBB\xBF"
                                 "1, 0.5, 0\r\n-2,0,1\r\n\r\n"),
                       expected) < 1e-6);
    CHECK(relative_rms(from_file("# header\n1.0e+00 5.0e-01\t0\n(-2+0j) 0 1"), expected) < 1e-6);
    CHECK_CONTAINS(error_of([&] { from_file("1 2 3\n1 2\n"); }), "csv:2: this row has 2 weights, but the first has 3");
    for (const char* text : {"1;0,5;0\r\n-2;0;1\r\n;;\r\n", "sep=;\n1;0.5;0;\n-2;0;1;\n", "1\t0,5\t0\n-2\t0\t1\n",
                             "\"1\",\"0,5\",\"0\"\n\"-2\",\"0\",\"1\"\n", "\"# gains, by band\",,\n,1,0.5,0\n,-2,0,1\n",
                             "#gains\r#9,9,9\r1,0.5,0 # low\r-2,0,1\r", "1;5,00E-01;0\n-2,000;0;1"}) {
        INFO(text);
        CHECK(relative_rms(from_file(text), expected) < 1e-6);
    }
    const std::pair<const char*, const char*> refused[] = {
        {"1,1,1\n#REF!,1,1\n", "csv:2: '#REF!' is a spreadsheet's error"},
        {"#NV;1;1\n1;1;1\n", "'#NV' is a spreadsheet's error"},
        {"1 1 1 #N/A\n", "'#N/A' is a spreadsheet's error"},
        {"\"#¡VALOR!\",1,1\n1,1,1\n", "spreadsheet's error"},
        {"####,1,1\n1,1,1\n", "spreadsheet's error"},
        {"Err:502,1,1\n", "'Err:502' is not a weight"},
        {"1,,1,1\n1,1,,1\n", "csv:1: weight 2 is empty"},
        {"1\t\t1\t1\n1\t1\t\t1\n", "csv:1: weight 2 is empty"},
        {"1,(2),1\n", "'(2)' is not a weight"},
        {"1;1,250;1\n", "in '1,250', ',' may or may not"},
        {"1;1.250;1\n", "in '1.250', '.' may or may not"},
        {"0,5;1.000;1\n", "may or may not"},
        {"low,mid,high\n1,1,1\n", "heading starts with '# '"}};
    for (const auto& entry : refused) CHECK_CONTAINS(error_of([&] { from_file(entry.first); }), entry.second);
    CHECK_CONTAINS(error_of([&] { from_file("# nothing\n"); }), "no weights");
}

TEST_CASE("wrong bands are refused with the cause") {
    const auto error = [](const std::string& parameters) {
        return error_of([&] { run_pipeline(bands_pipeline(parameters), Samples(3, 1, 1, 2)); });
    };
    CHECK_CONTAINS(error("op: sum"), "either 'ranges' or 'weights'");
    CHECK_CONTAINS(error("weights: [1, 2, 3]"), "3 weights, but the input has 2 channels");
    CHECK_CONTAINS(error("weights: [1, -1], op: mean"), "0 or more");
    CHECK_CONTAINS(error("weights: [1, 1j]"), "need complex samples");
    CHECK_CONTAINS(error("weights: [[1, 1], [0, 0]]"), "band 1 are all 0");
    CHECK_CONTAINS(error("weights: absent.txt"), "absent.txt");
    CHECK_CONTAINS(error("ranges: {far: {from: 10 MHz, to: 20 MHz}}"), "far");
}

}  // namespace
}  // namespace skymill::test
