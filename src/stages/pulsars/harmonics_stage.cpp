// The Fourier search for pulsars, on the device: harmonic_search.cpp describes the method. The kernels keep the best
// sum in each cell of 16 entries and then the strongest cells of each spectrum, so only those come back to the host.

#include <cmath>
#include <cstring>
#include <tuple>

#include "stages/pulsars/harmonic_search.h"
#include "stages/pulsars/sifting.h"
#include "stages/pulsars/whiten.h"

namespace skymill {
namespace {

/// The lowest bits of a cell's word give the entry within the cell, and the next give the level.
constexpr int entry_bits = 4;
constexpr int level_bits = 3;
constexpr Count entries_per_cell = Count{1} << entry_bits;
constexpr Count entries_each = 4;
constexpr Count group_size = 256;
/// Bounds the host's memory, however many trials interference shows in.
constexpr Count most_peaks = 200'000;
/// By default each spectrum keeps an equal share of `most_peaks`, but no fewer and no more than these.
constexpr Count least_kept = 256;
constexpr Count most_kept = 8192;

struct HarmonicsPlan {
    /// It describes the whole input, not a tile.
    StreamInfo info;
    HarmonicSearch search;
    Significance noise;
    double threshold = 0;
    Count keep = 0;

    Count entries() const { return info.axes.back().length; }
    Count cells() const { return ceil_div(entries(), entries_per_cell); }
    Count kept_cells() const { return std::min(keep, cells()); }
    Count record_words() const { return 2 + search.most_harmonics(); }
    Count series_words() const { return 1 + kept_cells() * record_words(); }
};

double nearest_step(const Axis& trials, Count index) {
    double step = not_measured;
    if (index > 0) step = std::abs(trials.at(index) - trials.at(index - 1));
    if (index + 1 < trials.length) step = std::fmin(step, std::abs(trials.at(index + 1) - trials.at(index)));
    return step;
}

class Harmonics : public Operator {
public:
    explicit Harmonics(HarmonicsPlan plan) : plan_(std::move(plan)) {}

    Count scratch_bytes(const Extent& extent) const override {
        const Count series = extent.rows * extent.inputs[0].row_size() / plan_.entries();
        return 4 * series * (2 * plan_.cells() + 1 + plan_.series_words()) + 20 * std::ssize(plan_.search.levels);
    }

    void start(Work& work) override {
        std::vector<Count> ranges;
        for (const Range level : plan_.search.levels) ranges.insert(ranges.end(), {level.first, level.end()});
        thresholds_ = work.device.constant(plan_.search.least_powers(plan_.noise, plan_.threshold));
        ranges_ = work.device.constant(ranges);
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Count entries = plan_.entries();
        const Count series = work.rows.count * in.info->row_size() / entries;
        const ProgramSource program = ProgramSource{"harmonics.cl"}
                                          .define("LEVELS", std::ssize(plan_.search.levels))
                                          .define("INDEX", entries < Count{1} << 26 ? "uint" : "ulong")
                                          .define("ENTRIES_EACH", entries_each)
                                          .define("ENTRY_BITS", entry_bits)
                                          .define("LEVEL_BITS", level_bits)
                                          .define("RECORD_WORDS", plan_.record_words())
                                          .define("GROUP", group_size);
        const Range cell_bytes{0, 4 * series * plan_.cells()};
        const Range record_bytes{0, 4 * series * plan_.series_words()};
        const Buffer cells = work.device.allocate(cell_bytes.count);
        const Buffer found = work.device.allocate(cell_bytes.count);
        const Buffer counts = work.device.allocate(4 * series);
        const Buffer records = work.device.allocate(record_bytes.count);
        work.device.compute_queue().fill(cells, cell_bytes);
        work.device.compute_queue().fill(counts, {0, 4 * series});

        const Count groups = ceil_div(entries, group_size * entries_each);
        work.launch(program, "harmonics_sum", Grid::of_groups(series * groups, group_size),
                    {in.data, entries, groups, thresholds_, ranges_, static_cast<float>(plan_.noise.averaged),
                     plan_.cells(), cells, found, counts});
        work.launch(program, "harmonics_pick", Grid::of_groups(series, group_size),
                    {in.data, entries, plan_.cells(), cells, found, counts,
                     static_cast<std::uint32_t>(plan_.kept_cells()), records});
        work.downloads.fetch(records, record_bytes, [this, rows = work.rows, tile = work.tile](auto bytes) {
            collect({reinterpret_cast<const std::uint32_t*>(bytes.data()), bytes.size() / 4}, rows, tile);
        });
    }

    void finish(Work& /*work*/) override { thresholds_ = ranges_ = {}; }

    Table table(int /*index*/) override {
        dropped_ += keep_strongest_peaks(peaks_, most_peaks);
        PeakList list{std::move(peaks_), plan_.search.resolution, plan_.search.sampling, plan_.noise, plan_.threshold};
        if (plan_.info.has("dm")) {
            const auto [lowest, highest] = std::ranges::minmax(plan_.info.axis("dm").coordinates());
            std::tie(list.dm_lowest, list.dm_highest) = std::pair(lowest, highest);
        }
        Table table = list.table(plan_.search.most_harmonics());
        table.observation = plan_.info.observation;
        table.attributes["peaks_dropped"] = dropped_;
        table.attributes.insert(plan_.info.attributes.begin(), plan_.info.attributes.end());
        if (dropped_ > 0) {
            table.warnings.push_back(fmt::format(
                "{} weaker peaks were dropped, beyond the strongest {} of a spectrum or {} in all; to look for a faint "
                "source beside a bright one, raise 'keep', or 'zap' the bright one",
                dropped_, plan_.keep, most_peaks));
        }
        return table;
    }

private:
    /// Makes peaks of the records that `harmonics_pick` wrote; harmonics.cl gives their layout.
    void collect(std::span<const std::uint32_t> words, Range rows, const Tile& tile) {
        for (Count series = 0; series * plan_.series_words() < std::ssize(words); ++series) {
            const std::uint32_t* own = &words[series * plan_.series_words()];
            const Count kept = std::min<Count>(own[0], plan_.kept_cells());
            dropped_ += own[0] - kept;
            for (Count i = 0; i < kept; ++i) {
                const std::uint32_t* record = own + 1 + i * plan_.record_words();
                std::vector<float> powers(std::size_t{1} << (record[1] >> entry_bits) % (1U << level_bits));
                std::memcpy(powers.data(), record + 2, 4 * powers.size());
                const Count entry = record[0] * entries_per_cell + record[1] % entries_per_cell;
                peaks_.push_back(plan_.search.peak(entry, std::move(powers), plan_.noise));
                locate(peaks_.back(), series, rows, tile);
            }
            if (std::ssize(peaks_) > 2 * most_peaks) dropped_ += keep_strongest_peaks(peaks_, most_peaks);
        }
    }

    /// Gives the peak the coordinates of its spectrum, which is number `series` of a call.
    void locate(Peak& peak, Count series, Range rows, const Tile& tile) const {
        const StreamInfo& info = plan_.info;
        peak.dm = info.observation.dedispersed_at.value_or(not_measured);
        for (auto axis = info.axes.rbegin() + 1; axis != info.axes.rend(); ++axis) {
            const Range held = info.is_row_axis(axis->name) ? rows
                               : axis->name == tile.axis    ? tile.range
                                                            : Range{0, axis->length};
            const Count index = held.first + series % held.count;
            series /= held.count;
            if (axis->name == "beam") peak.beam = axis->at(index);
            if (axis->name == "acceleration") peak.acceleration = axis->at(index);
            if (axis->name != "dm") continue;
            peak.dm = axis->at(index);
            peak.dm_step = nearest_step(*axis, index);
        }
    }

    HarmonicsPlan plan_;
    Buffer thresholds_;
    Buffer ranges_;
    std::vector<Peak> peaks_;
    Count dropped_ = 0;
};

HarmonicsPlan plan_part(const StageContext& context, StreamId id) {
    const Parameters& parameters = context.parameters;
    const StreamInfo& info = context.graph.info(id);
    const Axis& frequencies = frequency_axis(info);
    if (info.element != Element::float32 || !info.processing.entries_per_bin) {
        fail<UsageError>("the input must be whitened; put a `whiten` stage before this one");
    }
    const std::optional<double> averaged =
        parameters.has("averaged") ? parameters.number("averaged") : context.graph.stream(id).noise.whitened_spectra;
    if (!averaged) {
        fail<UsageError>(
            "a stage after `whiten` changed the powers, so say with 'averaged' how many whitened spectra each is "
            "the mean of (use 'op: mean', not 'sum')");
    }
    if (info.rows() == unknown_length) throw LeftOut("the trials of a pipe cannot be counted beforehand");
    HarmonicSearch search(frequencies, *info.processing.entries_per_bin, std::stoi(parameters.text("harmonics")),
                          parameters.number("period_min"), parameters.number("period_max"));
    // The last bin gives the sample rate only if no bins were selected, so the transform's own record is preferred.
    if (const auto& fourier = info.processing.fourier) search.sampling = 1 / fourier->tsamp;
    return {info, search, {*averaged}, parameters.number("threshold")};
}

void plan_harmonics(StageContext& context) {
    const Parameters& parameters = context.parameters;
    if (parameters.number("period_min") >= parameters.number("period_max")) {
        parameters.setting("period_min").reject("must be less than period_max");
    }
    const std::vector<StreamId> inputs = context.streams();
    std::vector<HarmonicsPlan> plans;
    double trials = 0;
    Count all_spectra = 0;
    for (const StreamId id : inputs) {
        const HarmonicsPlan& plan = plans.emplace_back(plan_part(context, id));
        const Count spectra = plan.info.rows() * plan.info.split("bin").outer;
        trials += plan.search.sums() * static_cast<double>(spectra);
        all_spectra += spectra;
    }
    if (trials == 0) {
        throw LeftOut(fmt::format("no period from {:g} to {:g} s spans two samples and fits six times in the series",
                                  parameters.number("period_min"), parameters.number("period_max")));
    }
    Port tables{"data"};
    for (std::size_t part = 0; part < inputs.size(); ++part) {
        plans[part].noise.trials = trials;
        plans[part].keep = parameters.has("keep") ? parameters.integer("keep")
                                                  : std::clamp(most_peaks / all_spectra, least_kept, most_kept);
        const Contract contract{.inputs = {{inputs[part]}},
                                .table_outputs = {PeakList::schema()},
                                .independent_axes = axes_other_than(plans[part].info, {"bin"})};
        const auto& node = context.graph.add(contract, std::make_unique<Harmonics>(std::move(plans[part])));
        tables.parts.push_back({context.inputs[0].parts[part].name, node.tables[0]});
    }
    context.outputs.push_back(std::move(tables));
}

}  // namespace

StageType harmonics_stage() {
    using Kind = Parameter::Kind;
    return {.name = "harmonics",
            .summary = "Sums the harmonics of whitened spectra, and lists the sums that noise would not give.",
            .parameters =
                {{.name = "harmonics",
                  .kind = Kind::choice,
                  .default_text = "16",
                  .help = "The most harmonics in a sum; each lower power of two is tried too.",
                  .choices = {"1", "2", "4", "8", "16", "32"}},
                 {.name = "threshold",
                  .default_text = fmt::format("{}", default_pulsar_threshold),
                  .help = "The least significance, in Gaussian sigma, after counting every sum of every "
                          "spectrum as a trial.",
                  .least = 0,
                  .most = 1e6},
                 {.name = "period_min",
                  .default_text = fmt::format("{} s", default_shortest_period),
                  .help = "The shortest period searched.",
                  .unit = "s",
                  .least = 1e-9},
                 {.name = "period_max",
                  .default_text = fmt::format("{} s", default_longest_period),
                  .help = "The longest period searched; it is never more than a sixth of the series.",
                  .unit = "s",
                  .least = 1e-9},
                 {.name = "keep",
                  .kind = Kind::integer,
                  .help = fmt::format(
                      "The most peaks kept from one spectrum; by default {}, or up to {} where the spectra are few.",
                      least_kept, most_kept),
                  .least = 1,
                  .most = 65536},
                 {.name = "averaged",
                  .help = "How many whitened spectra each input spectrum is the mean of. Needed only where "
                          "a stage between `whiten` and this one changes the powers.",
                  .least = 1,
                  .most = 1e7}},
            .plan = plan_harmonics,
            .takes_parts = true};
}

}  // namespace skymill
