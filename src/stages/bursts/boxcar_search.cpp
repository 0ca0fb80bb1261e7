#include "stages/bursts/boxcar_search.h"

#include <bit>
#include <cmath>

#include "stages/cleaning/running_level.h"
#include "stages/step.h"

namespace skymill {
namespace {

// These, and the two structures, are as in boxcar_tier.cl and single_pulse.cl.
constexpr ChunkWindow noise_window{512, 7};
constexpr Count segment_rows = 4096;
constexpr Count search_tile_rows = 1024;
constexpr Count halo_rows = 32;
constexpr Count slots_per_tile = 176;
constexpr Count histogram_bins = 4096;

struct TallyHead {
    std::uint64_t dropped;
    std::uint32_t kept;
    std::uint32_t kept_before;
    std::uint32_t tallied;
    std::uint32_t cutoff;
};

struct KeptDetection {
    Count centre;
    int line;
    std::uint32_t key;
};

constexpr Count tally_bytes = sizeof(TallyHead) + histogram_bins * 4;
constexpr Count detection_bytes = sizeof(KeptDetection);

/// What both kernels of a tier need to tell valid samples from the rest.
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
        work.launch({"boxcar_noise.cl"}, "weigh_widths", Grid::of_groups(groups, work.device.is_cpu() ? 1 : 128),
                    arguments(work, {static_cast<int>(tier_.least_width), static_cast<int>(tier_.most_width)}));
    }
};

/// Its rows of work are those of the next tier.
class SearchBoxcars : public TierOperator {
public:
    SearchBoxcars(Tier tier, BoxcarRequest request, const Graph::Stream& series)
        : TierOperator(tier, std::move(request)), lines_per_beam_(series.info.split("beam").inner) {
        const double slots = static_cast<double>(ceil_div(series.rows, search_tile_rows)) * slots_per_tile *
                             static_cast<double>(series.info.row_size());
        capacity_ = static_cast<Count>(std::min(static_cast<double>(request_.capacity), slots));
    }

    Count scratch_bytes(const Extent& extent) const override {
        const Count tiles = tiles_in(extent.rows) * extent.inputs[0].row_size();
        return tally_bytes + 2 * capacity_ * detection_bytes + tiles * (slots_per_tile + 1) * 4;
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
        const Count tiles = tiles_in(work.rows.count);
        const Buffer occupied = work.device.allocate(lines * tiles * 4);
        const Buffer found = work.device.allocate(lines * tiles * slots_per_tile * 4);
        const ProgramSource source{"single_pulse.cl"};
        work.launch(source, "search_boxcars", Grid::of_groups(lines * tiles, work.device.is_cpu() ? 1 : 64),
                    arguments(work, {request_.threshold, occupied, found, tally_}));
        work.launch(source, "raise_cutoff", Grid::of_groups(1, 1), {tally_, static_cast<std::uint32_t>(capacity_)});
        std::swap(kept_, spare_);
        work.launch(source, "keep_detections", Grid::over(std::max<Count>(lines * tiles, 4096), 64),
                    {tally_, spare_, kept_, occupied, found, lines, tiles, work.rows.first * Tier::coarsening});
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
        const double complete_above = cutoff_ == 0 ? 0 : std::bit_cast<float>((cutoff_ + (127U << 8)) << 15);
        table_.attributes = {{"rows", rows_}, {"dropped", dropped_}, {"complete_above", complete_above}};
        return std::move(table_);
    }

private:
    static Count tiles_in(Count work_rows) { return ceil_div(work_rows * Tier::coarsening, search_tile_rows); }

    void take(std::span<const std::byte> bytes, Count first_line) {
        for (; unread_ > 0 && !bytes.empty(); --unread_, bytes = bytes.subspan(detection_bytes)) {
            KeptDetection found{};
            std::memcpy(&found, bytes.data(), sizeof found);
            const Count width = Tier::widths[found.key & 15];
            const Count start = found.centre - width / 2;
            table_.add_row({std::bit_cast<float>((found.key & ~1023U) >> 1),
                            static_cast<double>(first_line + found.line), static_cast<double>(start * tier_.factor),
                            static_cast<double>(width * tier_.factor)});
        }
    }

    Count lines_per_beam_;
    Count capacity_;
    Count rows_ = 0;
    Buffer tally_;
    Buffer kept_;
    Buffer spare_;

    Table table_{.columns = {{"snr"}, {"line"}, {"start"}, {"width"}}};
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
                          .table_outputs = 1,
                          .rows = one_row_in(Tier::coarsening),
                          .granule = segment_rows / Tier::coarsening,
                          .independent_axes = {"beam"}};
    return graph.add(search, std::make_unique<SearchBoxcars>(tier, request, graph.stream(series)));
}

}  // namespace

std::vector<Tier> Tier::up_to(Count most_width) {
    std::vector<Tier> tiers;
    for (Count factor = 1, least = 1; least * factor <= most_width; factor *= coarsening, least = 6) {
        tiers.push_back({factor, least, std::min(most_width / factor, widths.back())});
    }
    return tiers;
}

std::vector<Count> Tier::widths_in(Count rows) const {
    std::vector<Count> searched;
    for (const Count width : widths) {
        const bool fits = rows / factor >= std::max(4 * width, least_rows);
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
        // From here on, what is not valid is NaN.
        series = node.outputs[0];
        request.zero_is_missing = false;
        request.padded_rows.clear();
    }
    return tables;
}

}  // namespace skymill
