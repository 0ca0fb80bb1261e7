#include "batch/profile.h"

#include "core/text.h"
#include "findings/text_table.h"

namespace skymill {
namespace {

using Span = Timeline::Span;

struct LaneWords {
    Timeline::Lane lane;
    const char* label;
    const char* pace_setter;
};

constexpr std::array lane_words{LaneWords{Timeline::Lane::read, "read", "the disk (reading and decoding)"},
                                LaneWords{Timeline::Lane::upload, "upload", "the bus (upload)"},
                                LaneWords{Timeline::Lane::compute, "compute", "the kernels"},
                                LaneWords{Timeline::Lane::download, "download", "the bus (download)"},
                                LaneWords{Timeline::Lane::write, "write", "the disk (writing)"}};

/// The traffic of a step is known, but not that of each of its kernels, unless one does nearly all of it.
constexpr double share_that_carries_a_step = 0.8;

std::string milliseconds(double seconds) {
    return fmt::format("{:.2f} ms", seconds * 1e3);
}

std::string bandwidth(Count bytes, double seconds) {
    return bytes > 0 && seconds > 0 ? fmt::format("{:.2f} GB/s", static_cast<double>(bytes) / seconds / 1e9) : "";
}

/// The time during which any span of `lane` was under way.
double busy_seconds(const std::vector<Span>& spans, Timeline::Lane lane) {
    std::vector<std::pair<double, double>> intervals;
    for (const Span& span : spans) {
        if (span.lane == lane) intervals.emplace_back(span.start, span.end);
    }
    std::ranges::sort(intervals);
    double busy = 0;
    double covered = intervals.empty() ? 0 : intervals[0].first;
    for (const auto& [start, end] : intervals) {
        busy += std::max(end - std::max(start, covered), 0.0);
        covered = std::max(covered, end);
    }
    return busy;
}

/// The commands of each call of an operator. Its traffic is counted with the first.
std::vector<std::vector<const Span*>> steps_of(const std::vector<Span>& spans) {
    std::vector<std::vector<const Span*>> steps;
    for (const Span& span : spans) {
        if (span.lane != Timeline::Lane::compute) continue;
        if (steps.empty() || span.bytes > 0 || span.stage != steps.back()[0]->stage) steps.emplace_back();
        steps.back().push_back(&span);
    }
    return steps;
}

}  // namespace

Profile::Cost& Profile::Cost::part(const std::string& part_name) {
    const auto found = std::ranges::find(parts, part_name, &Cost::name);
    return found != parts.end() ? *found : parts.emplace_back(Cost{part_name});
}

void Profile::OfDevice::add_kernels(const std::vector<Span>& spans) {
    const std::size_t column = files == 0 ? 0 : 1;
    for (const std::vector<const Span*>& step : steps_of(spans)) {
        const Count bytes = step[0]->bytes;
        double step_seconds = 0;
        for (const Span* span : step) step_seconds += span->end - span->start;
        Cost& stage = kernels.part(step[0]->stage);
        stage.bytes[column] += bytes;
        for (const Span* span : step) {
            const double seconds = span->end - span->start;
            Cost& kernel = stage.part(span->name);
            for (Cost* cost : {&kernels, &stage, &kernel}) {
                cost->seconds[column] += seconds;
                ++cost->launches[column];
            }
            if (bytes == 0 || seconds < share_that_carries_a_step * step_seconds) continue;
            kernel.bytes[column] += bytes;
            kernel.seconds_for_bytes[column] += seconds;
        }
        stage.seconds_for_bytes[column] += step_seconds;
    }
}

void Profile::add(const Outcome& outcome) {
    if (outcome.kind != Outcome::Kind::done) return;
    OfDevice& device = devices_[outcome.device->index];
    device.name = outcome.device->name;
    device.add_kernels(outcome.spans);
    for (const LaneWords& words : lane_words) device.lanes[words.lane].busy += busy_seconds(outcome.spans, words.lane);
    for (const Span& span : outcome.spans) device.lanes[span.lane].bytes += span.bytes;
    device.opening += outcome.opening.seconds();
    device.closing += outcome.closing.seconds();
    device.last_end = outcome.closing.end;
    if (++device.files > 1) return;
    device.first_seconds = outcome.closing.end - outcome.running.start;
    device.first_end = outcome.closing.end;
}

std::vector<std::string> Profile::OfDevice::row(const std::string& label, const Cost& cost) const {
    const std::size_t steady = files > 1 ? 1 : 0;
    const Count further = std::max<Count>(files - 1, 1);
    std::vector<std::string> cells{label, milliseconds(cost.seconds[0])};
    if (files > 1) cells.push_back(milliseconds(cost.seconds[1] / static_cast<double>(further)));
    cells.push_back(std::to_string(ceil_div(cost.launches[steady], further)));
    cells.push_back(bandwidth(cost.bytes[steady], cost.seconds_for_bytes[steady]));
    return cells;
}

std::string Profile::OfDevice::kernel_table() const {
    std::vector<std::vector<std::string>> rows{
        {"stage and kernel", "first file", "each further", "launches", "bandwidth"}};
    if (files == 1) rows[0] = {"stage and kernel", "time", "launches", "bandwidth"};
    for (const Cost& stage : kernels.parts) {
        rows.push_back(row(stage.name.empty() ? "(scheduler)" : stage.name, stage));
        for (const Cost& kernel : stage.parts) rows.push_back(row("  " + kernel.name, kernel));
    }
    rows.push_back(row("all kernels", kernels));
    rows.push_back({"elapsed", milliseconds(first_seconds)});
    if (files > 1) rows.back().push_back(milliseconds((last_end - first_end) / static_cast<double>(files - 1)));
    return text_table(rows, 1);
}

std::string Profile::OfDevice::lane_table() const {
    const auto each = [&](double seconds) { return milliseconds(seconds / static_cast<double>(files)); };
    std::vector<std::vector<std::string>> rows{{"side by side", "busy per file", "bandwidth"},
                                               {"open and plan", each(opening)}};
    for (const LaneWords& words : lane_words) {
        const Lane& lane = lanes.at(words.lane);
        rows.push_back({words.label, each(lane.busy),
                        words.lane == Timeline::Lane::compute ? "" : bandwidth(lane.bytes, lane.busy)});
    }
    rows.push_back({"close", each(closing)});
    return text_table(rows, 1);
}

std::string Profile::OfDevice::pace() const {
    const auto busy = [&](const LaneWords& words) {
        if (words.lane == Timeline::Lane::compute && files > 1)
            return kernels.seconds[1] / static_cast<double>(files - 1);
        return lanes.at(words.lane).busy / static_cast<double>(files);
    };
    const LaneWords& busiest = *std::ranges::max_element(lane_words, {}, busy);
    const double elapsed = files > 1 ? (last_end - first_end) / static_cast<double>(files - 1) : first_seconds;
    const double share = std::min(busy(busiest) / elapsed, 1.0);
    const std::string lane = fmt::format("{}, busy {:.0f}% of the time", busiest.pace_setter, share * 100);
    if (share >= 0.5) return fmt::format("The pace is set by {}.\n", lane);
    return fmt::format("The pace is set by {}; next by {}.\n",
                       files > 1 ? "the host's work for each file" : "setting up, which further files are spared",
                       lane);
}

std::string Profile::text() const {
    std::string text;
    for (const auto& [index, device] : devices_) {
        text += fmt::format("Profile of device {} ({}) over {}:\n{}\n{}{}", index, device.name,
                            how_many(device.files, "file"), device.kernel_table(), device.lane_table(), device.pace());
    }
    return text;
}

}  // namespace skymill
