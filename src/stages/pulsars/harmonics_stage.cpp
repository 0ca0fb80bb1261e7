// The Fourier search for pulsars, on the device: harmonic_search.cpp describes the method. The kernels keep the best
// sum in each cell of 16 entries, and only the cells that hold one come back to the host.

#include <cmath>
#include <cstring>

#include "compute/copies.h"
#include "stages/pulsars/harmonic_search.h"
#include "stages/pulsars/peak_store.h"
#include "stages/pulsars/search_size.h"
#include "stages/pulsars/sifting.h"
#include "stages/pulsars/whiten.h"

namespace skymill {
namespace {

/// The lowest bits of a cell's word give the entry within the cell, and the next give the level.
constexpr int entry_bits = 4;
constexpr int level_bits = 3;
constexpr Count entries_per_cell = Count{1} << entry_bits;
constexpr Count group_size = 256;
constexpr Count records_at_once = 1 << 16;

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
    /// The entries that one work-item screens, and the words of a spectrum's bounds, which it may read beyond.
    Count span() const { return std::max<Count>(16, search.most_harmonics()); }
    Count bound_words() const { return round_up(entries(), span()) / 4 + 2; }
    Count record_words() const { return 2 + search.most_harmonics(); }
};

class Harmonics : public PeriodicSearch {
public:
    explicit Harmonics(HarmonicsPlan plan) : plan_(std::move(plan)), peaks_(plan_.info) {}

    SearchSize size() const override {
        return {plan_.info.rows() * plan_.info.split("bin").outer, 0, plan_.noise.trials};
    }

    Count scratch_bytes(const Extent& extent) const override {
        const Count series = extent.rows * extent.inputs[0].row_size() / plan_.entries();
        return 4 * (series * (2 * plan_.cells() + plan_.bound_words() + 3) +
                    most_records(series) * plan_.record_words()) +
               20 * std::ssize(plan_.search.levels);
    }

    void start(Work& work) override {
        std::vector<Count> ranges;
        for (const Range level : plan_.search.levels) ranges.insert(ranges.end(), {level.first, level.end()});
        const std::vector<float> thresholds = plan_.search.least_powers(plan_.noise, plan_.threshold);
        bound_per_power_ = 255 / std::max(std::ranges::max(thresholds), 1.0F);
        thresholds_ = work.device.constant(thresholds);
        ranges_ = work.device.constant(ranges);
    }

    void process(Work& work) override {
        const View& in = work.inputs[0];
        const Count entries = plan_.entries();
        const Count series = work.rows.count * in.info->row_size() / entries;
        const ProgramSource program = ProgramSource{"harmonics.cl"}
                                          .define("LEVELS", std::ssize(plan_.search.levels))
                                          .define("INDEX", entries < Count{1} << 26 ? "uint" : "ulong")
                                          .define("SPAN", plan_.span())
                                          .define("ENTRY_BITS", entry_bits)
                                          .define("LEVEL_BITS", level_bits)
                                          .define("RECORD_WORDS", plan_.record_words())
                                          .define("GROUP", group_size);
        const Range cell_bytes{0, 4 * series * plan_.cells()};
        const Buffer cells = work.device.allocate(cell_bytes.count);
        const Buffer found = work.device.allocate(cell_bytes.count);
        const Buffer counts = work.device.allocate(4 * series);
        Queue& queue = work.device.compute_queue();
        queue.fill(cells, cell_bytes);
        queue.fill(counts, {0, 4 * series});

        const Count words = plan_.bound_words();
        const Buffer bounds = work.device.allocate(4 * series * words);
        work.launch(program, "harmonics_bound", Grid::over(series * words),
                    {in.data, entries, series, words, bound_per_power_, bounds});
        const Count groups = ceil_div(entries, group_size * plan_.span());
        work.launch(program, "harmonics_sum", Grid::of_groups(series * groups, group_size),
                    {in.data, entries, groups, bounds, words, bound_per_power_, thresholds_, ranges_,
                     static_cast<float>(plan_.noise.averaged), plan_.cells(), cells, found, counts});
        // Most spectra have no peak and a few have thousands, so the host waits to learn how much there is to fetch.
        const std::vector<std::uint32_t> found_counts = read_words(work.device, {{{counts}, series}})[0];
        const Buffer records = work.device.allocate(4 * most_records(series) * plan_.record_words());
        for (Count first = 0; first < series;) {
            const std::vector<Count> starts =
                record_starts(std::span(found_counts).subspan(first), most_records(series));
            const Count picked = std::ssize(starts) - 1;
            if (starts.back() > 0) {
                work.launch(program, "harmonics_pick", Grid::of_groups(picked, group_size),
                            {in.data, entries, plan_.cells(), cells, found, counts, first, work.device.constant(starts),
                             records});
                work.downloads.fetch(records, {0, 4 * starts.back() * plan_.record_words()},
                                     [this, first, starts, rows = work.rows, tile = work.tile](auto bytes) {
                                         std::vector<TrialPlace> places;
                                         for (Count i = 0; i + 1 < std::ssize(starts); ++i)
                                             places.push_back(peaks_.place_of(first + i, rows, tile));
                                         collect(reinterpret_cast<const std::uint32_t*>(bytes.data()), starts, places);
                                     });
            }
            first += picked;
        }
        for (const Count count : found_counts) beyond_keep_ += std::max<Count>(count - plan_.kept_cells(), 0);
    }

    void finish(Work& /*work*/) override { thresholds_ = ranges_ = {}; }

    void merge(Operator& twin) override {
        auto& other = dynamic_cast<Harmonics&>(twin);
        peaks_.merge(other.peaks_);
        beyond_keep_ += other.beyond_keep_;
    }

    Table table(int /*index*/) override {
        Table table = peaks_.table(
            {PeakSearch::harmonics, {}, plan_.search.resolution, plan_.search.sampling, plan_.noise, plan_.threshold},
            plan_.search.most_harmonics());
        table.attributes["peaks_dropped"] = peaks_.dropped() + beyond_keep_;
        if (beyond_keep_ > 0) {
            table.warnings.push_back(
                fmt::format("{} weaker peaks were dropped, beyond the strongest {} of a spectrum; raise 'keep'",
                            beyond_keep_, plan_.keep));
        }
        return table;
    }

private:
    /// The room for the records that are fetched at once. It holds those of any one spectrum.
    Count most_records(Count series) const {
        return std::max(plan_.kept_cells(), std::min(series * plan_.kept_cells() / 8, records_at_once));
    }

    /// Where the records of each spectrum start, and those of the last end, for as many spectra as there is `room` for.
    std::vector<Count> record_starts(std::span<const std::uint32_t> counts, Count room) const {
        std::vector<Count> starts{0};
        for (const Count count : counts) {
            const Count end = starts.back() + std::min(count, plan_.kept_cells());
            if (end > room) break;
            starts.push_back(end);
        }
        return starts;
    }

    /// Makes peaks of the records that `harmonics_pick` wrote for some spectra; harmonics.cl gives their layout.
    void collect(const std::uint32_t* words, const std::vector<Count>& starts, const std::vector<TrialPlace>& places) {
        const auto record_of = [&](Count index) { return words + index * plan_.record_words(); };
        std::vector<PeakStore::Offer> offers;
        for (std::size_t spectrum = 0; spectrum < places.size(); ++spectrum) {
            for (Count i = starts[spectrum]; i < starts[spectrum + 1]; ++i)
                offers.push_back({&places[spectrum], record_of(i)[0], record_of(i)[1]});
        }
        peaks_.offer_all(offers, [&](Count index) {
            const std::uint32_t* record = record_of(index);
            std::vector<float> powers(std::size_t{1} << (record[1] >> entry_bits) % (1U << level_bits));
            std::memcpy(powers.data(), record + 2, 4 * powers.size());
            const Count entry = record[0] * entries_per_cell + record[1] % entries_per_cell;
            return plan_.search.peak(entry, std::move(powers), plan_.noise);
        });
    }

    HarmonicsPlan plan_;
    float bound_per_power_ = 1;
    Buffer thresholds_;
    Buffer ranges_;
    PeakStore peaks_;
    Count beyond_keep_ = 0;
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
    for (const StreamId id : inputs) {
        const HarmonicsPlan& plan = plans.emplace_back(plan_part(context, id));
        const Count spectra = plan.info.rows() * plan.info.split("bin").outer;
        trials += plan.search.sums() * static_cast<double>(spectra);
    }
    if (trials == 0) {
        throw LeftOut(fmt::format("no period from {:g} to {:g} s spans two samples and fits six times in the series",
                                  parameters.number("period_min"), parameters.number("period_max")));
    }
    Port tables{"data"};
    for (std::size_t part = 0; part < inputs.size(); ++part) {
        plans[part].noise.trials = trials;
        plans[part].keep = parameters.has("keep") ? parameters.integer("keep") : unknown_length;
        const Contract contract{.inputs = {{inputs[part]}},
                                .table_outputs = {PeakList::schema(PeakSearch::harmonics)},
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
            .parameters = {{.name = "harmonics",
                            .kind = Kind::choice,
                            .default_text = "16",
                            .help = "The most harmonics in a sum; each lower power of two is tried too.",
                            .choices = {"1", "2", "4", "8", "16", "32"}},
                           peak_threshold_parameter(),
                           shortest_period_parameter(),
                           longest_period_parameter(),
                           {.name = "keep",
                            .kind = Kind::integer,
                            .help = "The most peaks kept from one spectrum; by default, all.",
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
