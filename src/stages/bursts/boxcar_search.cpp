// Matched filtering with boxcars (Cordes & McLaughlin 2003, ApJ 596, 1142). The widths go up by factors of 1.5 and 1.33
// in turn, so a rectangular pulse between two of them loses at most a tenth of its S/N.
//
// One kernel sums a trial's terms into local memory, measures the noise there, and searches. So the series of the
// parts of the band never reach global memory, and nothing is carried from one strip to the next. A second kernel
// keeps the peaks that are also peaks in DM.

#include "stages/bursts/boxcar_search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "compute/copies.h"
#include "stages/step.h"

namespace skymill {
namespace {

constexpr Count longest_strip = 2048;
constexpr Count shortest_strip = 64;
/// A live search waits for a whole strip, so strips are shortened to this many seconds. The noise is still measured
/// over a whole window, which then reaches further back.
constexpr double longest_strip_seconds = 2.2;
/// A window has room for the flank before a strip's first boxcar, and for the last boxcar and its flank.
constexpr Count longest_lookahead = 2 * Tier::widths.back();
static_assert(noise_window_rows == Tier::widths.back() + longest_strip + longest_lookahead);
/// See `slot_of` in boxcar_search.cl.
constexpr Count slots_per_strip = longest_strip / 8 + longest_strip / 32;
/// This many neighbouring trials keep at most that many peaks in a strip. A pulse leaves a few there, so it takes some
/// tens of pulses a second at one DM before any is dropped.
constexpr Count tile_trials = 16;
constexpr Count tile_peaks = 256;
constexpr Count search_group = 128;
/// Strips are searched in as many launches as keep their slots within this.
constexpr Count most_slot_bytes = Count{128} << 20;
/// A series of normalised samples with less noise than this holds only rounding errors, as at DM 0 after the zero-DM
/// filter.
constexpr float least_normalized_noise = 0.01F;

/// A local level comes from five cells of 16 rows.
constexpr double local_level_rows = 80;

/// Trial and Term of boxcar_window.cl.
struct BoxcarTrial {
    int first_term;
    int terms;
    int first_row;
    int lost_rows;
    int band;
    int centre_delay;
    float threshold;
};
using BoxcarTerm = TrialSeries::Term;

const ProgramSource& boxcar_program() {
    static const ProgramSource program = ProgramSource{"boxcar_search.cl"}
                                             .define("WIDTH_LIST", fmt::format("{}", fmt::join(Tier::widths, ", ")))
                                             .define("WINDOW", noise_window_rows)
                                             .define("LONGEST_STRIP", longest_strip)
                                             .define("LONGEST_LOOKAHEAD", longest_lookahead)
                                             .define("LEAST_ROWS", Tier::least_rows)
                                             .define("LEAST_BOXCARS", Tier::least_boxcars)
                                             .define("SLOTS", slots_per_strip)
                                             .define("TILE_TRIALS", tile_trials)
                                             .define("TILE_PEAKS", tile_peaks)
                                             .define("GPU_GROUP", search_group)
                                             .define("TRIAL_BYTES", sizeof(BoxcarTrial))
                                             .define("TERM_BYTES", sizeof(BoxcarTerm));
    return program;
}

int width_index(Count width) {
    return static_cast<int>(std::ranges::find(Tier::widths, width) - Tier::widths.begin());
}

class SearchBoxcars : public Operator {
public:
    explicit SearchBoxcars(std::shared_ptr<Tier> tier) : tier_(std::move(tier)) {
        int band = 0;
        for (const TrialSeries& trial : tier_->trials) {
            if (!trials_.empty() && trial.band != (&trial - 1)->band) ++band;
            trials_.push_back({static_cast<int>(terms_.size()), static_cast<int>(trial.terms.size()),
                               static_cast<int>(trial.first_row), static_cast<int>(trial.lost_rows), band,
                               static_cast<int>(trial.centre_delay), static_cast<float>(trial.threshold)});
            terms_.insert(terms_.end(), trial.terms.begin(), trial.terms.end());
        }
    }

    Window window() const {
        const auto [least, most] = std::ranges::minmax(terms_, {}, &BoxcarTerm::delay);
        const Count before = noise_window_rows - longest_lookahead - tier_->strip - least.delay;
        return {before + tier_->strip + tier_->lookahead() + most.delay, tier_->strip, -before};
    }

    Count scratch_bytes(const Extent& extent) const override {
        const Count beams = extent.inputs[0].split("beam").length;
        const auto tables =
            static_cast<Count>(trials_.size() * sizeof(BoxcarTrial) + terms_.size() * sizeof(BoxcarTerm));
        return tables + strips_at_once(beams, extent.rows) * beams * std::ssize(trials_) * (slots_per_strip + 1) * 4;
    }

    void start(Work& work) override {
        trial_table_ = work.device.constant(trials_);
        term_table_ = work.device.constant(terms_);
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const StreamInfo::Split beams = in.info->split("beam");
        const Count trials = std::ssize(trials_);
        const Count group = work.device.is_cpu() ? 1 : search_group;
        const Count at_once = strips_at_once(beams.length, work.rows.count);
        const Buffer occupied = work.device.allocate(at_once * beams.length * trials * 4);
        const Buffer found = work.device.allocate(at_once * beams.length * trials * slots_per_strip * 4);
        for (Count first = work.rows.first; first < work.rows.end(); first += at_once) {
            const Count strips = std::min(at_once, work.rows.end() - first);
            std::vector<Argument> arguments;
            append_view(arguments, in);
            arguments.insert(
                arguments.end(),
                {in.total_rows, beams.inner, beams.length, trial_table_, trials, term_table_, first,
                 static_cast<int>(tier_->strip), static_cast<int>(tier_->lookahead()), width_index(tier_->least_width),
                 width_index(tier_->most_width), tier_->series.zero_is_missing ? 0.0F : NAN,
                 tier_->series.normalized ? least_normalized_noise : 0.0F, occupied, found});
            work.launch(boxcar_program(), "search_boxcars", Grid::of_groups(strips * beams.length * trials, group),
                        arguments);

            arguments.clear();
            for (const View& out : work.outputs) append_view(arguments, out);
            arguments.insert(arguments.end(), {beams.length, trial_table_, trials, first, occupied, found});
            work.launch(boxcar_program(), "gather_peaks",
                        Grid::of_groups(strips * beams.length * ceil_div(trials, tile_trials), group), arguments);
        }
    }

    void finish(Work& work) override {
        tier_->rows = work.inputs[0].total_rows;
        trial_table_ = term_table_ = {};
    }

private:
    Count strips_at_once(Count beams, Count strips) const {
        return std::clamp<Count>(most_slot_bytes / (beams * std::ssize(trials_) * slots_per_strip * 4), 1, strips);
    }

    std::shared_ptr<Tier> tier_;
    std::vector<BoxcarTrial> trials_;
    std::vector<BoxcarTerm> terms_;
    Buffer trial_table_;
    Buffer term_table_;
};

}  // namespace

Count strip_rows_for(double row_seconds) {
    const double fitting = std::clamp<double>(longest_strip_seconds / row_seconds, shortest_strip, longest_strip);
    return static_cast<Count>(std::bit_floor(static_cast<std::uint64_t>(fitting)));
}

PeakStreams add_boxcar_search(Graph& graph, std::shared_ptr<Tier> tier) {
    const StreamId series = tier->series.stream;
    const StreamInfo& info = graph.info(series);
    StreamInfo counts{.element = Element::int32, .axes = {info.axes[0].strided(tier->strip, 0)}};
    if (info.has("beam")) counts.axes.push_back(info.axis("beam"));
    counts.axes.push_back({"tile", ceil_div(std::ssize(tier->trials), tile_trials)});
    counts.axes.push_back({"word", 2});
    StreamInfo peaks = counts;
    peaks.axes.insert(peaks.axes.begin() + 1, Axis{"peak", tile_peaks});

    const auto strips = [strip = tier->strip](const std::vector<Count>& rows) { return ceil_div(rows[0], strip); };
    auto search = std::make_unique<SearchBoxcars>(std::move(tier));
    const Contract contract{.inputs = {{series, search->window(), Layout::series}},
                            .outputs = {{counts}, {peaks}},
                            .rows = strips,
                            .independent_axes = {"beam"}};
    const auto& made = graph.add(contract, std::move(search)).outputs;
    return {made[0], made[1]};
}

PeakReader::PeakReader(Device& device, std::vector<Source> sources) : sources_(std::move(sources)) {
    std::vector<DeviceWords> wanted;
    wanted.reserve(sources_.size());
    for (const Source& source : sources_)
        wanted.push_back({source.counts.data, source.counts.rows.count * source.counts.pitch});
    counts_ = read_words(device, wanted);
    wanted.clear();
    for (Count index = 0; index < std::ssize(sources_); ++index) {
        const Source& source = sources_[index];
        const Count first = std::max(source.first_strip, source.peaks.rows.first);
        origins_.push_back(std::ssize(wanted) - first);
        for (Count strip = first; strip < source.peaks.rows.end(); ++strip) {
            const auto counts = counts_of(index, strip);
            Count fullest = 0;
            for (std::size_t i = 0; i < counts.size(); i += 2) fullest = std::max<Count>(fullest, counts[i]);
            wanted.push_back({source.peaks.data + (strip - source.peaks.rows.first) * source.peaks.pitch,
                              fullest * std::ssize(counts)});
        }
    }
    peaks_ = read_words(device, wanted);
}

std::span<const std::uint32_t> PeakReader::counts_of(Count source, Count strip) const {
    const View& view = sources_[source].counts;
    return std::span(counts_[source]).subspan((strip - view.rows.first) * view.pitch, view.pitch);
}

Count PeakReader::read(Count source, Count strip, const std::function<void(const BoxcarPeak&)>& take) const {
    const Tier& tier = *sources_[source].tier;
    const auto counts = counts_of(source, strip);
    const std::vector<std::uint32_t>& words = peaks_.at(origins_[source] + strip);
    const Count tiles = std::ssize(counts) / 2;
    Count dropped = 0;
    const Count tiles_per_beam = ceil_div(std::ssize(tier.trials), tile_trials);
    const auto factor = static_cast<double>(tier.factor());
    for (Count tile = 0; tile < tiles; ++tile) {
        dropped += counts[2 * tile + 1];
        for (Count i = 0; i < counts[2 * tile]; ++i) {
            const std::uint32_t* entry = &words[2 * (i * tiles + tile)];
            // The bits are those of `key_of` and `gather_peaks` in boxcar_search.cl.
            const auto width = static_cast<double>(Tier::widths.at(entry[0] & 15U));
            const auto start = static_cast<double>(strip * tier.strip + entry[1] % longest_strip - tier.lead);
            const Count index = tile % tiles_per_beam * tile_trials + entry[1] / longest_strip;
            const TrialSeries& trial = tier.trials.at(index);
            take({{(start + width / 2) * factor, width * factor, trial.dm, trial.band,
                   std::bit_cast<float>(entry[0] | 1023U)},
                  tile / tiles_per_beam,
                  0,
                  index,
                  factor,
                  ((entry[0] >> 9U & 1U) == 0 ? double{noise_window_rows} : local_level_rows) * factor});
        }
    }
    return dropped;
}

}  // namespace skymill
