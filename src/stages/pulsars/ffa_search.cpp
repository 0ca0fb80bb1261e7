// Runs the transforms of a fast folding search, with the kernels of ffa.cl. The cells that they fill are refined, and
// those that pass become peaks.

#include "stages/pulsars/ffa_search.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "core/text.h"
#include "stages/pulsars/ffa_refinement.h"
#include "stages/pulsars/peak_store.h"
#include "stages/pulsars/search_size.h"

namespace skymill {
namespace {

/// A coarse boxcar is refined from an S/N between these. Noise passes the higher seldom enough that refining takes a
/// small part of the time. A pulse of two samples that a search of `many_trials` could just list gives about 5, and
/// one within a single sample less. Smaller searches list fainter pulses, and longer bins keep less of them; both
/// cost less to refine, and get a lower threshold.
constexpr double highest_coarse_threshold = 4.2;
constexpr double lowest_coarse_threshold = 3.85;
constexpr double many_trials = 1e12;
/// The values that follow each profile in a CPU's local memory, for the rest of its last vector.
constexpr Count cpu_profile_pad = 8;
constexpr Count ffa_group = 128;
/// The words that the profiles of one launch may take. A CPU's are few enough to stay in its cache.
constexpr Count most_gpu_words = Count{1} << 25;
constexpr Count most_cpu_words = Count{1} << 20;
/// The transforms of a launch lie along its second dimension, which may have no more groups than this.
constexpr Count most_transforms = 65535;

Count transform_group(const Device& device) {
    return device.is_cpu() ? 1 : ffa_group;
}

Count profile_pad(const Device& device) {
    return device.is_cpu() ? cpu_profile_pad : 0;
}

ProgramSource transform_program(const Device& device) {
    return ProgramSource{"ffa.cl"}
        .define("GROUP", transform_group(device))
        .define("RADIX", ffa_radix)
        .define("PAD", profile_pad(device))
        .define("MOST_BINS", most_ffa_bins)
        .define("MOST_PASSES", most_ffa_passes)
        .define("WIDTHS", std::ssize(ffa_widths))
        .define("WIDTH_LIST", fmt::format("{}", fmt::join(ffa_widths, ",")))
        .define("JOB_BYTES", sizeof(FfaJob))
        .define("CELLS_PER_BIN", ffa_cells_per_bin);
}

/// Longer bins need fewer DM trials. A section searches every so many, and the last.
bool searches_trial(const FfaSeries& series, const FfaSection& section, Count trial, Count trials) {
    const auto longer = static_cast<std::uint64_t>(std::max<Count>(section.factor / series.coarseness.least_factor, 1));
    return trial % static_cast<Count>(std::bit_floor(longer)) == 0 || trial == trials - 1;
}

/// The most words that a job's profiles take between two passes.
Count words_between_passes(const FfaJob& job) {
    return job.passes == 1 ? 0 : round_up(job.rows, job.block_rows.at(job.passes - 1)) * round_up(job.bins + 1, 8);
}

class FastFolding : public PeriodicSearch {
public:
    FastFolding(FfaSearch search, const StreamInfo& info)
        : search_(std::move(search)),
          dm_trials_(info.axis("dm").length),
          series_(info.rows() * info.split("time").outer),
          peaks_(info) {
        for (const FfaJob& job : search_.plan.jobs) {
            cells_ = std::max(cells_, (job.whole_turns + job.whole_turns / job.bins + Count{3}) * ffa_cells_per_bin);
            largest_job_ = std::max(largest_job_, words_between_passes(job));
        }
    }

    SearchSize size() const override { return {series_, 0, search_.trials}; }

    Count scratch_bytes(const Extent& extent) const override {
        const Count lines = extent.inputs[0].split("time").outer;
        return 4 * (2 * room(lines, false) + packed_words(lines) + lines + 2) +
               lines * cells_ * Count{4 + sizeof(FfaFind)} + std::ssize(search_.plan.jobs) * Count{sizeof(FfaJob)};
    }

    void start(Work& work) override { jobs_ = work.device.constant(search_.plan.jobs); }

    void process(Work& work) override {
        const Count lines = work.inputs[0].info->split("time").outer;
        const Range cell_bytes{0, 4 * lines * cells_};
        const Count words = room(lines, work.device.is_cpu());
        const Scratch scratch{transform_program(work.device),
                              words,
                              {work.device.allocate(4 * words), work.device.allocate(4 * words)},
                              work.device.allocate(4 * packed_words(lines)),
                              work.device.allocate(cell_bytes.count)};
        work.device.compute_queue().fill(scratch.cells, cell_bytes);
        for (const FfaSection& section : search_.plan.sections) search_section(work, section, scratch);
        refine_ffa_cells(work, search_.plan, scratch.cells, cells_, least_snr(),
                         [this, rows = work.rows, tile = work.tile](const auto& finds) { collect(finds, rows, tile); });
    }

    void finish(Work& /*work*/) override { jobs_ = {}; }

    void merge(Operator& twin) override { peaks_.merge(dynamic_cast<FastFolding&>(twin).peaks_); }

    Table table(int /*index*/) override {
        return peaks_.table(
            {PeakSearch::ffa, {}, resolution(), 1 / search_.series.tsamp, {1, search_.trials}, search_.threshold}, 0);
    }

private:
    struct Scratch {
        ProgramSource program;
        /// The words in each of `profiles`, which the passes read and write in turn.
        Count words;
        std::array<Buffer, 2> profiles;
        Buffer packed;
        Buffer cells;
    };
    /// The series of one section, two to a word.
    struct Pairs {
        Count count = 0;
        Count length = 0;
        /// Their indices among the series of the call.
        Buffer lines;
        /// The S/N from which a coarse boxcar is refined.
        float threshold = 0;
    };

    double resolution() const { return 1 / (search_.series.tsamp * static_cast<double>(search_.series.samples)); }
    Count packed_words(Count lines) const {
        return ceil_div(lines, 2) * (search_.series.samples / search_.plan.sections[0].factor + 1);
    }
    Count room(Count lines, bool on_cpu) const {
        const Count ample = 16 * ceil_div(lines, 2) * largest_job_;
        return std::max(largest_job_, std::min(on_cpu ? most_cpu_words : most_gpu_words, ample)) + 8;
    }

    Pairs pack(Work& work, const FfaSection& section, const Scratch& scratch) const {
        const View& in = work.inputs[0];
        const auto [all, points, inner] = in.info->split("time");
        std::vector<int> lines;
        for (int line = 0; line < all; ++line) {
            const Count trial = work.tile.first("dm") + line % in.info->axis("dm").length;
            if (searches_trial(search_.series, section, trial, dm_trials_)) lines.push_back(line);
        }
        if (lines.empty()) return {};
        if (lines.size() % 2 == 1) lines.push_back(-1);
        Pairs pairs{std::ssize(lines) / 2, search_.series.samples / section.factor + 1, work.device.constant(lines),
                    coarse_threshold(section)};
        work.launch(scratch.program, "ffa_pack", Grid::over(pairs.count * pairs.length),
                    {in.data, points, pairs.lines, section.factor, static_cast<float>(section.scale), pairs.length,
                     pairs.count * pairs.length, scratch.packed});
        return pairs;
    }

    void search_section(Work& work, const FfaSection& section, const Scratch& scratch) const {
        const Pairs pairs = pack(work, section, scratch);
        const std::vector<FfaJob>& jobs = search_.plan.jobs;
        for (Count first = section.jobs.first; first < section.jobs.end() && pairs.count > 0;) {
            // The jobs of a launch get equal room and equally many work-groups, so they must be much alike.
            Count pitch = std::max<Count>(words_between_passes(jobs[first]), 1);
            Count end = first + 1;
            for (; end < section.jobs.end() && jobs[end].passes == jobs[first].passes; ++end) {
                const Count wider = std::max(pitch, words_between_passes(jobs[end]));
                if (wider * (end + 1 - first) > scratch.words || 4 * jobs[end].bins > 5 * jobs[first].bins) break;
                pitch = wider;
            }
            const Count fitting = jobs[first].passes == 1 ? most_transforms : scratch.words / pitch;
            const Count at_once = std::min(fitting, most_transforms) / (end - first);
            for (Count pair = 0; pair < pairs.count; pair += at_once) {
                transform(work, between(first, end), pairs, overlap({pair, at_once}, {0, pairs.count}), pitch, scratch);
            }
            first = end;
        }
    }

    void transform(Work& work, Range jobs, const Pairs& pairs, Range some, Count pitch, const Scratch& scratch) const {
        const auto own = std::span(search_.plan.jobs).subspan(jobs.first, jobs.count);
        const Count group = transform_group(work.device);
        for (int pass = 0; pass < own[0].passes; ++pass) {
            Count groups = 0;
            Count local_words = 0;
            for (const FfaJob& job : own) {
                const Count radix = job.radices.at(pass);
                groups = std::max(groups, job.groups(pass));
                local_words = std::max(local_words, radix * (job.bins + 2 * radix + profile_pad(work.device)));
            }
            std::vector<Argument> arguments{Slice{jobs_, jobs.first},
                                            static_cast<std::uint32_t>(jobs.count),
                                            pass,
                                            pass == 0 ? Slice{scratch.packed, some.first * pairs.length}
                                                      : Slice{scratch.profiles.at((pass + 1) % 2)},
                                            pass == 0 ? pairs.length : pitch,
                                            LocalMemory{4 * local_words}};
            const bool last = pass + 1 == own[0].passes;
            if (last) {
                arguments.insert(arguments.end(),
                                 {Slice{pairs.lines, 2 * some.first}, pairs.threshold, scratch.cells, cells_});
            } else {
                arguments.insert(arguments.end(), {scratch.profiles.at(pass % 2), pitch});
            }
            work.launch(scratch.program, last ? "ffa_search" : "ffa_join",
                        {{groups * group, some.count * jobs.count, 1}, {group, 1, 1}}, arguments);
        }
    }

    double least_snr() const {
        // However few the trials are, a peak is something that noise seldom gives.
        constexpr double least = 3;
        return std::max(gaussian_sigma(log_expected_at(search_.threshold) - std::log(search_.trials)), least);
    }

    float coarse_threshold(const FfaSection& section) const {
        const double by_trials = std::clamp(highest_coarse_threshold + 0.1 * std::log10(search_.trials / many_trials),
                                            lowest_coarse_threshold, highest_coarse_threshold);
        const double usual =
            section.factor > search_.series.coarseness.least_factor ? lowest_coarse_threshold : by_trials;
        return static_cast<float>(std::min(usual, 0.85 * least_snr()));
    }

    void collect(const std::vector<FfaFind>& finds, Range rows, const Tile& tile) {
        for (const FfaFind& find : finds) {
            const auto cell = static_cast<Count>(find.turns() * ffa_cells_per_bin);
            peaks_.offer(peaks_.place_of(find.line, rows, tile), cell, std::bit_cast<std::uint32_t>(find.snr), [&] {
                return Peak{.frequency = find.turns() * resolution(),
                            .sigma = sigma_after_trials(log_gaussian_tail(find.snr) + std::log(search_.trials)),
                            .resolution = resolution(),
                            .snr = find.snr,
                            .duty = find.duty};
            });
        }
    }

    FfaSearch search_;
    Count dm_trials_;
    Count series_;
    /// Of one series, up to the highest frequency.
    Count cells_ = 0;
    Count largest_job_ = 0;
    Buffer jobs_;
    PeakStore peaks_;
};

}  // namespace

double FfaSearch::own_trials(const Graph& graph) const {
    const StreamInfo& info = graph.info(series.sums);
    const auto [beams, dms, inner] = info.split("dm");
    double total = 0;
    for (const FfaSection& section : plan.sections) {
        Count searched = 0;
        for (Count trial = 0; trial < dms; ++trial) searched += searches_trial(series, section, trial, dms) ? beams : 0;
        total += static_cast<double>(searched) * plan.trials(section);
    }
    return total;
}

TableId add_ffa_search(Graph& graph, FfaSearch search) {
    const StreamInfo& info = graph.info(search.series.sums);
    const Contract contract{.inputs = {{search.series.sums}},
                            .table_outputs = {PeakList::schema(PeakSearch::ffa)},
                            .independent_axes = axes_other_than(info, {"time"})};
    return graph.add(contract, std::make_unique<FastFolding>(std::move(search), info)).tables[0];
}

}  // namespace skymill
