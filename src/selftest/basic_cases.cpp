#include <cmath>
#include <numeric>

#include "core/file.h"
#include "selftest/trial.h"

namespace skymill {
namespace {

constexpr const char* copy_pipeline = "stages: [{id: copy, use: select}]\noutputs: [copy]";

/// Random bits as samples of `type`, some of which the reader declares missing.
void check_unpacking(Trial& trial, SampleType type, bool is_signed) {
    RecordingInfo info = plain_recording(37, 1, 1, 12);
    info.samples.type = type;
    const Noise noise(info);
    const auto bytes = std::as_bytes(std::span(noise.values)).first(info.samples.bytes(std::ssize(noise.values)));
    const Count bits = sample_bits(type);
    Numbers expected;
    for (Count i = 0; i < info.rows() * info.row_size(); ++i) {
        double value = 0;
        for (Count bit = 0; bit < bits; ++bit) {
            const Count place = i * bits + bit;
            const int set = std::to_integer<int>(bytes[place / 8] >> place % 8) & 1;
            value += std::ldexp(is_signed && bit == bits - 1 ? -set : set, static_cast<int>(bit));
        }
        expected.push_back(i / 12 == 20 && i % 12 < 5 ? NAN : value);
    }
    MemoryReader reader(info, bytes, {{{20, 1}, {0, 1}, {0, 1}, {0, 5}}});
    trial.run(copy_pipeline, reader, 16);
    trial.expect_stream("copy", expected, 0);
}

void check_unpack(Trial& trial) {
    check_unpacking(trial, SampleType::uint2, false);
    check_unpacking(trial, SampleType::uint8, false);
    check_unpacking(trial, SampleType::int16, true);
}

void check_select(Trial& trial) {
    Noise noise(plain_recording(70, 2, 1, 9));
    trial.run(
        "stages: [{id: some, use: select, time: {from: 3}, channel: [7, 0, 4]}, {id: fewer, use: select, beam: "
        "[1]}]\noutputs: [fewer]",
        noise, 32);
    Numbers expected;
    for (Count time = 3; time < 70; ++time) {
        for (const Count channel : {7, 0, 4}) expected.push_back(noise.at(time, 9 + channel));
    }
    trial.expect_stream("fewer", expected, 0);
}

void check_aggregate(Trial& trial) {
    constexpr Count times = 700;
    constexpr Count channels = 67;
    Noise noise(plain_recording(times, 1, 1, channels), 100);
    noise.at(5, 5) = NAN;
    trial.run(R"(
stages:
  - {id: spectrum, use: aggregate, from: input, over: [time], op: sum}
  - {id: coarse, use: aggregate, from: input, by: {time: 7}, op: mean}
  - {id: highest, use: aggregate, from: input, over: [channel], op: max}
outputs: [spectrum, coarse, highest])",
              noise, 300);
    Numbers spectrum(channels), coarse(times / 7 * channels), highest(times);
    for (Count time = 0; time < times; ++time) {
        for (Count channel = 0; channel < channels; ++channel) {
            const double value = noise.at(time, channel);
            if (std::isnan(value)) continue;
            spectrum[channel] += value;
            coarse[time / 7 * channels + channel] += value / (time < 7 && channel == 5 ? 6 : 7);
            highest[time] = std::max(highest[time], value);
        }
    }
    trial.expect_stream("spectrum", spectrum, 1e-6);
    trial.expect_stream("coarse", coarse, 1e-6);
    trial.expect_stream("highest", highest, 0);
}

/// Rows this long have a kernel of their own.
void check_wide_rows(Trial& trial) {
    constexpr Count channels = (Count{1} << 20) + 1;
    Noise noise(plain_recording(3, 1, 1, channels), 5);
    trial.run("stages: [{id: sum, use: aggregate, over: [time], op: sum}]\noutputs: [sum]", noise, 2);
    Numbers expected(channels);
    for (std::size_t i = 0; i < noise.values.size(); ++i) expected[i % channels] += noise.values[i];
    trial.expect_stream("sum", expected, 1e-6);
}

double host_quantile(Numbers values, double share) {
    std::ranges::sort(values);
    const double place = share * static_cast<double>(values.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(values[below], values[below + 1], place - std::floor(place));
}

void add_metrics(std::map<std::string, Numbers>& expected, Numbers values) {
    expected["argmax"].push_back(static_cast<double>(std::ranges::max_element(values) - values.begin()));
    std::erase_if(values, [](double value) { return std::isnan(value); });
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    const double median = host_quantile(values, 0.5);
    double squares = 0;
    Numbers distances;
    for (const double value : values) {
        squares += (value - mean) * (value - mean);
        distances.push_back(std::abs(value - median));
    }
    expected["min"].push_back(std::ranges::min(values));
    expected["mean"].push_back(mean);
    expected["std"].push_back(std::sqrt(squares / count));
    expected["median"].push_back(median);
    expected["p25"].push_back(host_quantile(values, 0.25));
    expected["mad"].push_back(host_quantile(distances, 0.5));
}

void check_metrics(Trial& trial, Count window, Count windows) {
    Noise noise(plain_recording(window * windows, 1, 1, 2), 10);
    noise.at(3, 1) = NAN;
    noise.at(1, 0) = 20;  // The first few work-items gather for the others, and must not lose their own samples.
    trial.run(fmt::format("stages: [{{id: stats, use: metrics, window: {}, metrics: [min, argmax, mean, std, median, "
                          "p25, mad]}}]\noutputs: [stats]",
                          window),
              noise);
    std::map<std::string, Numbers> expected;
    for (Count series = 0; series < 2 * windows; ++series) {
        Numbers values;
        for (Count i = 0; i < window; ++i) values.push_back(noise.at(series / 2 * window + i, series % 2));
        add_metrics(expected, values);
    }
    for (const auto& [name, values] : expected) trial.expect_stream("stats/" + name, values);
}

void check_sort(Trial& trial, Count length, Count keep) {
    Noise noise(plain_recording(2, 1, 1, length));
    for (float& value : noise.values) value = std::round(value * 100);  // Makes ties.
    trial.run(fmt::format(
                  "stages: [{{id: sorted, use: sort, along: channel, order: descending, keep: {}}}]\noutputs: [sorted]",
                  keep),
              noise);
    Numbers values, indices;
    for (Count time = 0; time < 2; ++time) {
        std::vector<Count> order(length);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](Count i) { return noise.at(time, i); });
        for (Count rank = 0; rank < keep; ++rank) {
            values.push_back(noise.at(time, order[rank]));
            indices.push_back(static_cast<double>(order[rank]));
        }
    }
    trial.expect_stream("sorted", values, 0);
    trial.expect_stream("sorted/index", indices, 0);
}

void check_map(Trial& trial) {
    Noise noise(plain_recording(90, 1, 1, 7));
    noise.at(1, 1) = NAN;
    noise.at(2, 2) = INFINITY;
    trial.run("stages: [{use: map, expr: 'isnan(x) ? -1 : 10 * log10(abs(x)) + channel / 100'}]\noutputs: [map]", noise,
              40);
    Numbers expected;
    for (std::size_t i = 0; i < noise.values.size(); ++i) {
        const double x = noise.values[i];
        expected.push_back(std::isfinite(x) ? 10 * std::log10(std::abs(x)) +
                                                  noise.info.axes[channel_axis].at(static_cast<Count>(i % 7)) / 100
                                            : -1);
    }
    trial.expect_stream("map", expected);
}

void check_kernel(Trial& trial) {
    const File source = File::anonymous(P_tmpdir);
    source.write(R"(#include "group.cl"
kernel void change(global const float* in, global float* out, ulong time_stride, float gain, local float* scratch) {
    const size_t i = get_group_id(0) * time_stride + get_local_id(0);
    const float sum = group_sum(in[i + time_stride] - in[i], scratch);
    if (get_local_id(0) == 0) out[get_group_id(0)] = gain * sum;
})");
    Noise noise(plain_recording(50, 1, 1, 37));
    trial.run(
        fmt::format("stages: [{{use: kernel, source: /proc/self/fd/{}, args: {{gain: 3}}, history: 1, drop: [channel], "
                    "worker: group, group: 37}}]\noutputs: [kernel]",
                    source.descriptor()),
        noise, 7);
    Numbers expected(50);
    expected[0] = NAN;
    for (Count i = 37; i < std::ssize(noise.values); ++i)
        expected[i / 37] += 3.0 * (noise.values[i] - noise.values[i - 37]);
    trial.expect_stream("kernel", expected);
}

}  // namespace

std::vector<SelftestCase> basic_cases() {
    return {{"unpack", check_unpack},
            {"select", check_select},
            {"aggregate", check_aggregate},
            {"aggregate-wide", check_wide_rows},
            {"metrics-short", [](Trial& trial) { check_metrics(trial, 401, 3); }},
            {"metrics-long", [](Trial& trial) { check_metrics(trial, 9001, 1); }},
            {"sort-short", [](Trial& trial) { check_sort(trial, 257, 257); }},
            {"sort-long", [](Trial& trial) { check_sort(trial, 5003, 5003); }},
            {"sort-top", [](Trial& trial) { check_sort(trial, 5003, 16); }},
            {"map", check_map},
            {"kernel", check_kernel}};
}

}  // namespace skymill
