#include "stages/cleaning/flag_summary.h"

#include "candidates/kinds.h"

namespace skymill {
namespace {

constexpr Count most_runs = 100'000;

/// A row for each run of spectra that were masked as an impulse.
std::vector<Column> impulse_columns(const Axis& time) {
    return {{"time", time.unit}, Column::of_integers("samples"), Column::of_integers("beam")};
}

class FlagSummary : public Operator {
public:
    FlagSummary(StreamInfo mask, Axis time, Count chunk)
        : mask_(std::move(mask)),
          time_(std::move(time)),
          chunk_(chunk),
          channels_(mask_.axis("channel").length),
          lines_per_beam_(mask_.split("beam").inner / channels_),
          flagged_(mask_.row_size()),
          open_runs_(mask_.row_size() / channels_, -1) {}

    void process(Work& work) override {
        const Count first_line = work.tile.first("beam") * lines_per_beam_;
        const Range lines{first_line, work.inputs[0].info->row_size()};
        // A fetch is in bounded pieces, whatever the block.
        const Count chunks_at_once = std::max<Count>((1 << 20) / (lines.count * std::max(chunk_, channels_)), 1);
        const Range all_chunks = work.inputs[1].rows;
        for (Count first = all_chunks.first; first < all_chunks.end(); first += chunks_at_once) {
            const Range chunks = overlap({first, chunks_at_once}, all_chunks);
            const Range rows = overlap({chunks.first * chunk_, chunks.count * chunk_}, work.rows);
            fetch<float>(work, work.inputs[0], rows, [=, this](auto found) { take_impulses(rows, lines, found); });
            fetch<float>(work, work.inputs[2], chunks,
                         [this](auto counts) { counts_.assign(counts.begin(), counts.end()); });
            fetch<int>(work, work.inputs[1], chunks, [=, this](auto mask) { take_mask(rows, lines, mask); });
        }
    }

    Table table(int /*index*/) override {
        Table table{.columns = impulse_columns(time_), .observation = mask_.observation};
        std::ranges::sort(runs_, {}, [](const Run& run) { return std::pair(run.rows.first, run.line); });
        for (const auto& [rows, line] : runs_) {
            const double beam = mask_.has("beam") ? mask_.axis("beam").at(line / lines_per_beam_) : 0;
            table.add_row({time_.at(rows.first), static_cast<double>(rows.count), beam});
        }
        Array& shares = table.arrays.emplace_back(Array{"channel_share", {mask_.axes.begin() + 1, mask_.axes.end()}});
        const double samples_each = samples_ / static_cast<double>(flagged_.size());
        double flagged = 0;
        for (const double own : flagged_) {
            shares.values.push_back(static_cast<float>(own / samples_each));
            flagged += own;
        }
        table.attributes = {{"share_flagged", flagged / samples_},
                            {"share_impulse", in_impulses_ / samples_},
                            {"impulse_spectra_unlisted", unlisted_}};
        for (std::size_t bit = 0; bit < flag_reasons().size(); ++bit) {
            table.attributes["share_" + flag_reasons()[bit]] = by_reason_[bit] / samples_;
        }
        if (flagged > samples_ / 2) {
            table.warnings.push_back(
                fmt::format("{:.0f}% of the samples are flagged, constant or missing", 100 * flagged / samples_));
        }
        return table;
    }

private:
    struct Run {
        Range rows;
        Count line = 0;
    };

    template <typename Element, typename Take>
    static void fetch(Work& work, const View& view, Range rows, Take take) {
        const Count first = view.data.offset + (rows.first - view.rows.first) * view.pitch;
        work.downloads.fetch(view.data.buffer, {first * 4, rows.count * view.pitch * 4}, [take](auto bytes) {
            take(std::span(reinterpret_cast<const Element*>(bytes.data()), bytes.size() / 4));
        });
    }

    void take_impulses(Range rows, Range lines, std::span<const float> found) {
        impulses_.assign(ceil_div(rows.count, chunk_) * lines.count, 0);
        for (Count i = 0; i < std::ssize(found); ++i) {
            if (found[i] == 0) continue;
            const Count row = i / lines.count;
            ++impulses_[row / chunk_ * lines.count + i % lines.count];
            const Count line = lines.first + i % lines.count;
            Count& open = open_runs_[line];
            if (open >= 0 && runs_[open].rows.end() == rows.first + row) {
                ++runs_[open].rows.count;
            } else if (std::ssize(runs_) < most_runs) {
                open = std::ssize(runs_);
                runs_.push_back({{rows.first + row, 1}, line});
            } else {
                ++unlisted_;
            }
        }
    }

    void take_mask(Range rows, Range lines, std::span<const int> mask) {
        for (Count spectrum = 0; spectrum < std::ssize(impulses_); ++spectrum) {
            const auto length = static_cast<double>(std::min(chunk_, rows.count - spectrum / lines.count * chunk_));
            const Count first_cell = (lines.first + spectrum % lines.count) * channels_;
            samples_ += length * static_cast<double>(channels_);
            in_impulses_ += impulses_[spectrum] * static_cast<double>(channels_);
            for (Count channel = 0; channel < channels_; ++channel) {
                const int reasons = mask[spectrum * channels_ + channel];
                const double missing = reasons == 0 ? length - counts_[spectrum * channels_ + channel] : 0;
                by_reason_[0] += missing;
                flagged_[first_cell + channel] +=
                    reasons != 0 ? length : std::min(missing + impulses_[spectrum], length);
                for (int bit = 0; reasons >> bit != 0; ++bit) by_reason_[bit] += (reasons >> bit & 1) * length;
            }
        }
    }

    StreamInfo mask_;
    Axis time_;
    Count chunk_;
    Count channels_;
    Count lines_per_beam_;

    /// Of the piece being fetched: for each chunk and line, and for each cell.
    std::vector<double> impulses_;
    std::vector<float> counts_;

    double samples_ = 0;
    double in_impulses_ = 0;
    std::vector<double> by_reason_ = std::vector<double>(flag_reasons().size());
    std::vector<double> flagged_;
    std::vector<Run> runs_;
    /// Spectra in impulses that came after `runs_` was full.
    Count unlisted_ = 0;
    /// For each line, the position in `runs_` of its latest.
    std::vector<Count> open_runs_;
};

}  // namespace

TableId add_flag_summary(Graph& graph, const ChannelFlags& flags, StreamId impulses, Count chunk) {
    const Contract contract{.inputs = {{impulses, {chunk, chunk}}, {flags.mask}, {flags.counts}},
                            .table_outputs = {{{table_kind::flagging}, impulse_columns(graph.info(impulses).axes[0])}},
                            .rows = rows_of_first_input,
                            .granule = chunk,
                            .independent_axes = {"beam"}};
    auto summary = std::make_unique<FlagSummary>(graph.info(flags.mask), graph.info(impulses).axes[0], chunk);
    return graph.add(contract, std::move(summary)).tables[0];
}

}  // namespace skymill
