// A finder brings the peaks of its tiers to the host, and has them clustered and measured while the samples around them
// are still on the device. So the recording is read once, and a pipe's candidates are known as soon as they have
// passed. Unlike other operators it waits for the device, since what it cuts out depends on what the search has found.

#include "stages/bursts/pulse_finder.h"

#include <bit>
#include <cmath>

#include "compute/copies.h"
#include "stages/bursts/clustering.h"
#include "stages/bursts/finder_plan.h"
#include "stages/bursts/impulse_rows.h"
#include "stages/bursts/picture_album.h"
#include "stages/bursts/pulse_noise.h"
#include "stages/bursts/second_look.h"

namespace skymill {
namespace {

/// A beam may have this many peaks measured for each second of a stretch, and the second number in any case. The
/// weakest of a storm that has more are dropped.
constexpr double measurements_each_second = 200;
constexpr Count least_measurements = 256;
/// A pulse is measured with about this many pixels across it, if it has as many samples.
constexpr double pixels_in_pulse = 8;
/// A second look at one tier takes about this many additions for each second of a stretch, at the most.
constexpr double additions_each_second = 5e7;

/// The index of the coarsest resolution whose rows are at most `samples` long, or else of the finest.
std::size_t coarsest_within(const std::vector<Resolution>& resolutions, double samples) {
    std::size_t chosen = 0;
    while (chosen + 1 < resolutions.size() && static_cast<double>(resolutions[chosen + 1].factor) <= samples) ++chosen;
    return chosen;
}

class PulseFinder : public Operator {
public:
    PulseFinder(std::shared_ptr<PulseCatalogue> catalogue, FinderPlan plan)
        : catalogue_(std::move(catalogue)),
          search_(catalogue_->search()),
          plan_(std::move(plan)),
          number_(catalogue_->add_finder()) {}

    Count scratch_bytes(const Extent& /*extent*/) const override {
        const Count pictures = catalogue_->pictures ? catalogue_->pictures->bytes_each() : 0;
        return WaterfallCutter::bytes(search_.band.size(), plan_.pixels_before + FinderPlan::pixels_after) + pictures +
               16 * std::ssize(search_.band.channels);
    }

    void start(Work& work) override {
        cutter_.emplace(work.device, search_.band.channels, search_.band.delays, search_.band.size());
        if (catalogue_->pictures) picture_cutter_.emplace(catalogue_->pictures->cutter(work.device));
        beams_.assign(work.outputs[0].info->row_size(), {});
        next_strips_.assign(plan_.tiers.size(), 0);
        next_impulse_ = 0;
    }

    void process(Work& work) override {
        const View& progress = work.outputs[0];
        work.device.compute_queue().fill(progress.data.buffer,
                                         {progress.data.offset * 4, progress.rows.count * progress.pitch * 4});
        std::vector<PeakReader::Source> sources;
        sources.reserve(plan_.tiers.size());
        for (const auto& input : plan_.tiers) {
            sources.push_back({input.tier.get(), work.inputs[input.counts], work.inputs[input.counts + 1],
                               next_strips_[sources.size()]});
        }
        const PeakReader reader(work.device, std::move(sources));
        const View masked = plan_.impulses ? work.inputs[*plan_.impulses] : View{};
        const auto impulses = read_words(work.device, {{masked.data, masked.rows.count * masked.pitch}});

        for (Count stretch = work.rows.first; stretch < work.rows.end(); ++stretch) {
            const Turn turn{work, stretch, stretch + 1 == progress.total_rows};
            take_peaks(turn, reader);
            std::vector<Entry> found = take_impulses(turn, impulses[0]);
            for (Count beam = 0; beam < std::ssize(beams_); ++beam) {
                const std::vector<Entry> own = cluster(turn, beam);
                found.insert(found.end(), own.begin(), own.end());
            }
            if (work.announce) announce(work, found);
            for (Count beam = 0; beam < std::ssize(beams_); ++beam) take_pictures(turn, beam);
        }
    }

    void finish(Work& work) override {
        for (Count beam = 0; beam < std::ssize(beams_); ++beam)
            catalogue_->pass(number_, work.tile.first("beam") + beam, HUGE_VAL);
        cutter_.reset();
        picture_cutter_.reset();
    }

private:
    using Entry = PulseCatalogue::Entry;

    /// The work on one stretch.
    struct Turn {
        Work& work;
        Count stretch = 0;
        bool last = false;
    };
    /// A beam of the tile.
    struct Beam {
        std::vector<BoxcarPeak> pending;
        PictureAlbum album;
    };

    Count end_of(const Turn& turn) const { return (turn.stretch + 1) * plan_.stretch; }

    double stretch_seconds() const { return static_cast<double>(plan_.stretch) * search_.time.step; }

    /// An input, cut to the window of the stretch. The call may hold more, but what is found must not depend on that.
    View view_of(const Turn& turn, std::size_t index) const {
        const Contract::Input& input = plan_.contract.inputs[index];
        View view = turn.work.inputs[index];
        const Range rows =
            overlap(view.rows, {input.window.offset + turn.stretch * input.window.step, input.window.length});
        if (!rows.empty())
            view.data.offset += (rows.first - view.rows.first) * (input.layout == Layout::series ? 1 : view.pitch);
        view.rows = rows;
        return view;
    }

    void take_peaks(const Turn& turn, const PeakReader& reader) {
        for (Count tier = 0; tier < std::ssize(plan_.tiers); ++tier) {
            const auto keep = [&](BoxcarPeak peak) {
                Beam& beam = beams_[peak.beam];
                peak.beam += turn.work.tile.first("beam");
                peak.tier = tier;
                beam.pending.push_back(peak);
            };
            const Range strips = view_of(turn, plan_.tiers[tier].counts).rows;
            for (Count& next = next_strips_[tier]; !strips.empty() && next < strips.end(); ++next)
                catalogue_->drop_peaks(reader.read(tier, next, keep));
        }
    }

    /// `words` are the floats of the call's whole input.
    std::vector<Entry> take_impulses(const Turn& turn, const std::vector<std::uint32_t>& words) {
        std::vector<Entry> found;
        if (!plan_.impulses) return found;
        const View view = view_of(turn, *plan_.impulses);
        const Range starts = between(next_impulse_, end_of(turn) + plan_.ahead);
        const Range rows = overlap(view.rows, between(starts.first - 1, starts.end() + longest_impulse));
        next_impulse_ = starts.end();
        if (rows.empty()) return found;
        const Count first = rows.first - turn.work.inputs[*plan_.impulses].rows.first;
        std::vector<float> own(rows.count);
        for (Count beam = 0; beam < view.pitch; ++beam) {
            for (Count row = 0; row < rows.count; ++row)
                own[row] = std::bit_cast<float>(words[(first + row) * view.pitch + beam]);
            for (FoundPulse& pulse : impulses_in(own, rows.first, starts, search_)) {
                pulse.beam = turn.work.tile.first("beam") + beam;
                pulse.found = {number_, end_of(turn)};
                found.push_back(std::make_shared<FoundPulse>(std::move(pulse)));
                catalogue_->add(found.back());
                catalogue_->add_event({*found.back(), found.back()->beam}, found.back());
            }
        }
        return found;
    }

    /// The first line of a beam's channels or, without a filterbank, the line of the peak's trial.
    Count line_of(const View& view, Count beam, Count trial) const {
        return beam * view.info->split("beam").inner + (search_.filterbank ? 0 : trial);
    }

    PulseSurroundings surroundings_of(const Turn& turn, Count beam, const BoxcarPeak& peak) const {
        const FinderPlan::TierInput& input = plan_.tiers[peak.tier];
        const std::vector<Resolution>& resolutions = input.tier->resolutions;
        const auto cut = [=, this, &input, &resolutions](const Boxcar& boxcar) {
            const double wanted = boxcar.width / pixels_in_pulse;
            const std::size_t chosen = coarsest_within(resolutions, 1.4 * wanted);
            const Resolution& resolution = resolutions[chosen];
            const Count factor = resolution.factor;
            const Count pixel = std::max<Count>(static_cast<Count>(wanted) / factor, 1) * factor;
            const Count start =
                std::llround(boxcar.time / static_cast<double>(factor)) * factor - plan_.pixels_before * pixel;
            const View view = view_of(turn, input.resolutions[chosen]);
            const WaterfallPlace place{boxcar.dm, start, pixel, plan_.pixels_before + FinderPlan::pixels_after};
            return PulseSurroundings::Cut{cutter_.value().cut(resolution, view, line_of(view, beam, peak.trial), place),
                                          resolution.normalized};
        };
        // A pulse may be followed somewhat beyond what its tier searches.
        const auto widest = static_cast<double>(4 * input.tier->most_width * input.tier->factor());
        return {.cut = cut,
                .narrowest = static_cast<double>((input.tier->least_width - 1) * input.tier->factor()) / 2,
                .widest = std::min(widest, search_.widest),
                .highest_dm = 2 * search_.dms.back(),
                .threshold = search_.threshold};
    }

    /// The pulses that call for a second look. The surroundings of each are searched only once: in the stretch that
    /// holds its time, or in the stretch that found it, whichever is later.
    std::vector<const PulseFit*> glaring_among(const std::vector<Entry>& known, const Turn& turn, Look where) const {
        std::vector<const PulseFit*> glaring;
        for (const Entry& pulse : known) {
            const Count found = pulse->found.finder == number_ ? pulse->found.time - 1 : 0;
            const bool due = std::max(static_cast<Count>(pulse->time), found) / plan_.stretch == turn.stretch;
            if (is_glaring(search_.band, *pulse) && (due || where == Look::ahead)) glaring.push_back(pulse.get());
        }
        return glaring;
    }

    std::vector<BoxcarPeak> second_look(const Turn& turn, Count beam, Look where, const std::vector<Entry>& known,
                                        const HideKnown& hide_known) const {
        const std::vector<const PulseFit*> glaring = glaring_among(known, turn, where);
        if (glaring.empty()) return {};
        std::vector<SecondLook> looks;
        for (const FinderPlan::TierInput& input : plan_.tiers) {
            const std::vector<Resolution>& resolutions = input.tier->resolutions;
            const Count factor = input.tier->factor();
            const auto cut = [&](const WaterfallPlace& place) {
                const std::size_t chosen = coarsest_within(resolutions, static_cast<double>(place.pixel));
                const View view = view_of(turn, input.resolutions[chosen]);
                Waterfall waterfall = cutter_.value().cut(resolutions[chosen], view, line_of(view, beam, 0), place);
                if (!resolutions[chosen].normalized) standardise(waterfall);
                hide_known(waterfall, {.width = static_cast<double>(4 * place.pixel), .snr = search_.threshold});
                return waterfall;
            };
            const Range rows =
                view_of(turn, input.resolutions[coarsest_within(resolutions, static_cast<double>(factor))]).rows;
            looks.push_back(
                {.where = where,
                 .tier = *input.tier,
                 .pulses = glaring,
                 .spacing = static_cast<double>(plan_.stretch) / static_cast<double>(glaring.size()),
                 .times = between(where == Look::ahead ? end_of(turn) : rows.first * factor, rows.end() * factor),
                 .more_to_come = !turn.last,
                 .cut = cut,
                 .most_pixels = plan_.pixels_before + FinderPlan::pixels_after,
                 .most_additions = additions_each_second * std::max(stretch_seconds(), 1.0)});
        }
        return peaks_in(search_.band, looks);
    }

    std::vector<Entry> cluster(const Turn& turn, Count beam) {
        const Count whole_beam = turn.work.tile.first("beam") + beam;
        const auto end = static_cast<double>(end_of(turn));
        const auto earliest = static_cast<double>(turn.stretch * plan_.stretch - plan_.behind);
        std::vector<Entry> found = cluster_peaks(
            *catalogue_,
            {.beam = whole_beam,
             .stamp = {number_, end_of(turn)},
             .due = turn.last ? HUGE_VAL : end,
             .known = catalogue_->known(whole_beam, earliest, end + static_cast<double>(plan_.ahead),
                                        {number_, end_of(turn) + plan_.ahead}),
             .budget = std::max(static_cast<Count>(measurements_each_second * stretch_seconds()), least_measurements),
             .surroundings = [&](const BoxcarPeak& peak) { return surroundings_of(turn, beam, peak); },
             .look = [&](Look where, const auto& known,
                         const HideKnown& hide) { return second_look(turn, beam, where, known, hide); }},
            beams_[beam].pending);
        for (const Entry& pulse : found) beams_[beam].album.offer(*catalogue_, pulse);
        catalogue_->pass(number_, whole_beam, earliest);
        return found;
    }

    void announce(Work& work, const std::vector<Entry>& found) const {
        if (found.empty() || !catalogue_->burst_table) return;
        for (const Entry& pulse : found) pulse->id = catalogue_->rows_announced++;
        work.announce(*catalogue_->burst_table, search_.table_of(burst_format().columns(catalogue_->rows_of(found))));
    }

    /// The coarsest resolution that has two rows in a pixel of a picture, or else the finest. Of two that are alike,
    /// the one with the longer baseline comes later.
    std::pair<const Resolution*, std::size_t> resolution_for_picture(double width) const {
        std::pair<const Resolution*, std::size_t> best{nullptr, 0};
        const auto merit = [&](const Resolution& resolution) {
            const auto factor = static_cast<double>(resolution.factor);
            return 4 * factor <= width ? factor : -factor;
        };
        for (const auto& input : plan_.tiers) {
            for (std::size_t i = 0; i < input.resolutions.size(); ++i) {
                const Resolution& own = input.tier->resolutions[i];
                if (best.first == nullptr || merit(own) >= merit(*best.first)) best = {&own, input.resolutions[i]};
            }
        }
        return best;
    }

    /// A picture is taken once all its samples have come.
    void take_pictures(const Turn& turn, Count beam) {
        if (!catalogue_->pictures) return;
        const Pictures& pictures = *catalogue_->pictures;
        for (const Entry& pulse : beams_[beam].album.waiting()) {
            const auto [resolution, index] = resolution_for_picture(pulse->width);
            const View view = view_of(turn, index);
            const WaterfallPlace place = pictures.place(pulse->time, pulse->width, pulse->dm, resolution->factor);
            if (!turn.last && pictures.samples_of(place).end() > view.rows.end() * resolution->factor) continue;
            pulse->picture = picture_cutter_.value().cut(*resolution, view, line_of(view, beam, 0), place);
            if (turn.work.announce && catalogue_->picture_table)
                turn.work.announce(*catalogue_->picture_table, pictures.table({{pulse->id, &*pulse->picture}}));
        }
    }

    std::shared_ptr<PulseCatalogue> catalogue_;
    const BurstSearch& search_;
    FinderPlan plan_;
    Count number_;

    std::optional<WaterfallCutter> cutter_;
    std::optional<WaterfallCutter> picture_cutter_;
    std::vector<Beam> beams_;
    /// The first strip of each tier, and the first sample of the impulses, that have not been read.
    std::vector<Count> next_strips_;
    Count next_impulse_ = 0;
};

}  // namespace

std::vector<TableId> add_pulse_finders(Graph& graph, const std::shared_ptr<PulseCatalogue>& catalogue) {
    std::vector<TableId> tables;
    std::optional<EarlierFinder> earlier;
    for (const auto& tiers : share_out_tiers(graph, catalogue->search())) {
        const FinderPlan plan = plan_finder(graph, catalogue->search(), tiers, earlier);
        const Graph::Node& node = graph.add(plan.contract, std::make_unique<PulseFinder>(catalogue, plan));
        tables.push_back(node.tables[0]);
        earlier = {node.outputs[0], plan.stretch};
    }
    return tables;
}

}  // namespace skymill
