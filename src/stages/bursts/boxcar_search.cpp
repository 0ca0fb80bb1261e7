// The single-pulse search: matched filtering with boxcars (Cordes & McLaughlin 2003, ApJ 596, 1142). The widths go up
// by factors of 1.5 and 1.33 in turn, so a rectangular pulse between two of them loses at most a tenth of its S/N. Each
// tier has three steps: the running level of its series, the noise at each width (boxcar_noise.cl), and the search
// itself (single_pulse.cl), which also makes the coarser series for the next tier.

#include "stages/bursts/boxcar_search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "candidates/row_format.h"
#include "stages/cleaning/running_level.h"
#include "stages/step.h"

namespace skymill {
namespace {

/// A chunk is eight times the widest boxcar, so a pulse disturbs at most two of the 15 chunks in the running median.
constexpr ChunkWindow noise_window{512, 7};
/// The noise of each width is measured anew for every segment of this many rows.
constexpr Count segment_rows = 4096;
/// One work-group searches the boxcars that are centred in a strip of this many rows. To do so it also reads a halo of
/// half the widest boxcar on each side.
constexpr Count search_strip_rows = 1024;
constexpr Count halo_rows = Tier::widths.back() / 2;
/// A strip reports at most one detection in each slot; see `slot_of` in single_pulse.cl.
constexpr Count slots_per_strip = search_strip_rows / 8 + search_strip_rows / 32 + search_strip_rows / 64;
/// The work-items of a group on a GPU.
constexpr Count noise_group = 128;
constexpr Count search_group = 64;

/// A detection's key is its S/N as a float, less the sign bit and the lowest bits. In their place it has the boxcar's
/// position within its slot and then, lowest, the index of its width.
constexpr int key_width_bits = 4;
constexpr int key_low_bits = key_width_bits + 6;
/// The histogram of S/N is indexed by the upper half of a key, counted from S/N 1. That makes 256 bins to an octave,
/// for 16 octaves.
constexpr int key_bin_shift = 16;
constexpr std::uint32_t first_key_bin = std::bit_cast<std::uint32_t>(1.0F) << 1 >> key_bin_shift;
constexpr Count histogram_bins = 4096;

float snr_in_key(std::uint32_t key) {
    return std::bit_cast<float>(key >> key_low_bits << key_low_bits >> 1);
}

/// The fields before the histogram in Tally of single_pulse.cl.
struct TallyHead {
    std::uint64_t dropped;
    std::uint32_t kept;
    std::uint32_t kept_before;
    std::uint32_t tallied;
    std::uint32_t cutoff;
};

const RowFormat<TierDetections::Boxcar>& boxcar_format() {
    using Boxcar = TierDetections::Boxcar;
    static const auto format = RowFormat<Boxcar>()
                                   .real("snr", "", &Boxcar::snr)
                                   .integer("line", &Boxcar::line)
                                   .integer("start", &Boxcar::start)
                                   .integer("width", &Boxcar::width);
    return format;
}

/// Detection of single_pulse.cl.
struct KeptDetection {
    Count centre;
    int line;
    std::uint32_t key;
};

static_assert(sizeof(TallyHead) == 24 && sizeof(KeptDetection) == 16, "the kernel writes these as they lie in memory");
constexpr Count tally_bytes = sizeof(TallyHead) + histogram_bins * 4;
constexpr Count detection_bytes = sizeof(KeptDetection);

/// The built-in `file`, with the sizes that boxcar_tier.cl needs.
ProgramSource tier_program(const std::string& file) {
    return ProgramSource{file}
        .define("LOG_CHUNK", noise_window.log_chunk())
        .define("SEGMENT", segment_rows)
        .define("WIDTHS", std::ssize(Tier::widths));
}

const ProgramSource& boxcar_noise_program() {
    static const ProgramSource program = tier_program("boxcar_noise.cl")
                                             .define("WIDTH_LIST", fmt::format("{}", fmt::join(Tier::widths, ", ")))
                                             .define("LEAST_ROWS", Tier::least_rows)
                                             .define("LEAST_BOXCARS", Tier::least_boxcars)
                                             .define("GPU_GROUP", noise_group);
    return program;
}

const ProgramSource& boxcar_search_program() {
    static const ProgramSource program = tier_program("single_pulse.cl")
                                             .define("STRIP", search_strip_rows)
                                             .define("HALO", halo_rows)
                                             .define("COARSENING", Tier::coarsening)
                                             .define("SLOTS", slots_per_strip)
                                             .define("GPU_GROUP", search_group)
                                             .define("KEY_WIDTH_BITS", key_width_bits)
                                             .define("KEY_LOW_BITS", key_low_bits)
                                             .define("KEY_BIN_SHIFT", key_bin_shift)
                                             .define("FIRST_KEY_BIN", first_key_bin)
                                             .define("BINS", histogram_bins)
                                             .define("TALLY_BYTES", tally_bytes)
                                             .define("DETECTION_BYTES", detection_bytes);
    return program;
}

/// The base of both operators of a tier. It gives their kernels what they need to tell valid samples from padding.
class TierOperator : public Operator {
public:
    TierOperator(Tier tier, BoxcarRequest request) : tier_(tier), request_(std::move(request)) {}

    void start(Work& work) override {
        if (!request_.padded_rows.empty()) padded_ = work.device.constant(request_.padded_rows);
    }
    void finish(Work& /*work*/) override { padded_ = {}; }

protected:
    std::vector<Argument> arguments(const Work& work, const std::vector<Argument>& rest) const {
        std::vector<Argument> all =
            view_arguments(work, {work.inputs[0].total_rows, padded_, std::ssize(request_.padded_rows),
                                  request_.zero_is_missing ? 0.0F : NAN});
        all.insert(all.end(), rest.begin(), rest.end());
        return all;
    }

    Tier tier_;
    BoxcarRequest request_;

private:
    Buffer padded_;
};

class WeighWidths : public TierOperator {
public:
    using TierOperator::TierOperator;

    void process(Work& work) override {
        const Count groups = work.rows.count * work.inputs[0].info->row_size();
        work.launch(boxcar_noise_program(), "weigh_widths",
                    Grid::of_groups(groups, work.device.is_cpu() ? 1 : noise_group),
                    arguments(work, {static_cast<int>(tier_.least_width), static_cast<int>(tier_.most_width)}));
    }
};

/// Searches one tier. Its output stream is the next tier's series, so its rows of work are counted in that one's rows.
class SearchBoxcars : public TierOperator {
public:
    SearchBoxcars(Tier tier, BoxcarRequest request, const Graph::Stream& series)
        : TierOperator(tier, std::move(request)), lines_per_beam_(series.info.split("beam").inner) {
        const double slots = static_cast<double>(ceil_div(series.rows, search_strip_rows)) * slots_per_strip *
                             static_cast<double>(series.info.row_size());
        capacity_ = static_cast<Count>(std::min(static_cast<double>(request_.capacity), slots));
    }

    Count scratch_bytes(const Extent& extent) const override {
        const Count strips = strips_in(extent.rows) * extent.inputs[0].row_size();
        return tally_bytes + 2 * capacity_ * detection_bytes + strips * (slots_per_strip + 1) * 4;
    }

    void start(Work& work) override {
        TierOperator::start(work);
        tally_ = work.device.allocate(tally_bytes);
        work.device.compute_queue().fill(tally_, {0, tally_bytes});
        kept_ = work.device.allocate(capacity_ * detection_bytes);
        spare_ = work.device.allocate(capacity_ * detection_bytes);
    }

    void process(Work& work) override {
        rows_ = std::max(rows_, work.inputs[0].rows.end());
        const Count lines = work.inputs[0].info->row_size();
        const Count strips = strips_in(work.rows.count);
        const Buffer occupied = work.device.allocate(lines * strips * 4);
        const Buffer found = work.device.allocate(lines * strips * slots_per_strip * 4);
        const ProgramSource& source = boxcar_search_program();
        work.launch(source, "search_boxcars", Grid::of_groups(lines * strips, work.device.is_cpu() ? 1 : search_group),
                    arguments(work, {request_.threshold, occupied, found, tally_}));
        work.launch(source, "raise_cutoff", Grid::of_groups(1, 1), {tally_, static_cast<std::uint32_t>(capacity_)});
        std::swap(kept_, spare_);
        work.launch(source, "keep_detections", Grid::over(std::max<Count>(lines * strips, 4096), 64),
                    {tally_, spare_, kept_, occupied, found, lines, strips, work.rows.first * Tier::coarsening});
    }

    void finish(Work& work) override {
        work.downloads.fetch(tally_, {0, sizeof(TallyHead)}, [this](std::span<const std::byte> bytes) {
            TallyHead head{};
            std::memcpy(&head, bytes.data(), sizeof head);
            unread_ = head.kept;
            dropped_ += static_cast<Count>(head.dropped);
            cutoff_ = std::max(cutoff_, head.cutoff);
        });
        const Count first_line = work.tile.first("beam") * lines_per_beam_;
        constexpr Count piece = Count{1} << 16;
        for (Count first = 0; first < capacity_; first += piece) {
            const Range bytes{first * detection_bytes, std::min(piece, capacity_ - first) * detection_bytes};
            work.downloads.fetch(kept_, bytes, [=, this](auto fetched) { take(fetched, first_line); });
        }
        tally_ = kept_ = spare_ = {};
        TierOperator::finish(work);
    }

    Table table(int /*index*/) override {
        const double complete_above = cutoff_ == 0 ? 0 : snr_in_key((cutoff_ + first_key_bin) << key_bin_shift);
        table_.attributes = {{"rows", rows_}, {"dropped", dropped_}, {"complete_above", complete_above}};
        return std::move(table_);
    }

private:
    static Count strips_in(Count work_rows) { return ceil_div(work_rows * Tier::coarsening, search_strip_rows); }

    void take(std::span<const std::byte> bytes, Count first_line) {
        for (; unread_ > 0 && !bytes.empty(); --unread_, bytes = bytes.subspan(detection_bytes)) {
            KeptDetection found{};
            std::memcpy(&found, bytes.data(), sizeof found);
            const Count width = Tier::widths[found.key % (1U << key_width_bits)];
            const Count start = found.centre - width / 2;
            table_.add_row({snr_in_key(found.key), static_cast<double>(first_line + found.line),
                            static_cast<double>(start * tier_.factor), static_cast<double>(width * tier_.factor)});
        }
    }

    Count lines_per_beam_;
    Count capacity_;
    Count rows_ = 0;
    Buffer tally_;
    Buffer kept_;
    Buffer spare_;

    Table table_{.columns = boxcar_format().columns()};
    Count unread_ = 0;
    Count dropped_ = 0;
    std::uint32_t cutoff_ = 0;
};

auto one_row_in(Count rows_each) {
    return [rows_each](const std::vector<Count>& rows) { return ceil_div(rows[0], rows_each); };
}

const Graph::Node& add_tier(Graph& graph, StreamId series, const Tier& tier, const BoxcarRequest& request) {
    constexpr Count chunks = segment_rows / noise_window.chunk;
    const StreamId running =
        add_running_level(
            graph, series,
            {.window = noise_window, .zero_is_missing = request.zero_is_missing, .padded_rows = request.padded_rows})
            .running;

    const std::vector<Axis>& axes = graph.info(series).axes;
    StreamInfo gains{.axes = axes};
    gains.axes[0] = axes[0].strided(segment_rows, 0);
    gains.axes.push_back({"width", std::ssize(Tier::widths)});
    const Contract weighing{.inputs = {{series, {2 * segment_rows, segment_rows, -segment_rows / 2}, Layout::series},
                                       {running, {2 * chunks, chunks, -chunks / 2}}},
                            .outputs = {{gains}},
                            .rows = one_row_in(segment_rows),
                            .independent_axes = {"beam"}};
    const StreamId weighed = graph.add(weighing, std::make_unique<WeighWidths>(tier, request)).outputs[0];

    StreamInfo coarse{.axes = axes};
    coarse.axes[0] = axes[0].strided(Tier::coarsening, 0);
    const Contract search{.inputs = {{series, {segment_rows + 2 * halo_rows, segment_rows, -halo_rows}, Layout::series},
                                     {running, {chunks + 2, chunks, -1}},
                                     {weighed}},
                          .outputs = {{coarse, Layout::series}},
                          .table_outputs = {{{"boxcars"}, boxcar_format().columns()}},
                          .rows = one_row_in(Tier::coarsening),
                          .granule = segment_rows / Tier::coarsening,
                          .independent_axes = {"beam"}};
    return graph.add(search, std::make_unique<SearchBoxcars>(tier, request, graph.stream(series)));
}

}  // namespace

TierDetections TierDetections::of(const Table& table) {
    const auto number = [&](const char* name) { return number_attribute(table.attributes, name); };
    return {boxcar_format().rows(table), static_cast<Count>(number("rows")), static_cast<Count>(number("dropped")),
            number("complete_above")};
}

std::vector<Tier> Tier::up_to(Count most_width) {
    // A coarser tier starts at 6 of its rows, which is the next width after the 64 rows that end the tier before.
    std::vector<Tier> tiers;
    for (Count factor = 1, least = 1; least * factor <= most_width; factor *= coarsening, least = 6) {
        tiers.push_back({factor, least, std::min(most_width / factor, widths.back())});
    }
    return tiers;
}

std::vector<Count> Tier::widths_in(Count rows) const {
    std::vector<Count> searched;
    for (const Count width : widths) {
        const bool fits = rows / factor >= std::max(least_boxcars * width, least_rows);
        if (width >= least_width && width <= most_width && fits) searched.push_back(width * factor);
    }
    return searched;
}

std::vector<TableId> add_boxcar_search(Graph& graph, StreamId series, BoxcarRequest request) {
    const Count rows = graph.stream(series).rows;
    std::vector<TableId> tables;
    for (const Tier& tier : Tier::up_to(request.most_width)) {
        if (!tables.empty() && tier.widths_in(rows).empty()) break;
        const Graph::Node& node = add_tier(graph, series, tier, request);
        tables.push_back(node.tables[0]);
        // The search has written NaN for zeros and padding, so the later tiers need no more than that.
        series = node.outputs[0];
        request.zero_is_missing = false;
        request.padded_rows.clear();
    }
    return tables;
}

}  // namespace skymill
