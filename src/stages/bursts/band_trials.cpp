// The sub-band search (Kumar et al. 2021, MNRAS 500, 2525): a burst that fills a share f of the band has only sqrt(f)
// of its S/N in the sum of all channels. So halves, quarters and eighths of the band are searched too, each overlapping
// the next by half. A flat burst of any extent down to the narrowest then keeps at least three quarters of its S/N.
//
// The band is cut into pieces of half the narrowest part, and only those are dedispersed. A part is the sum of its
// pieces, each at its nearest DM. The sweep across a part is shorter than that across the band, so it needs fewer DMs.

#include "stages/bursts/band_trials.h"

#include <cmath>

#include "stages/bursts/boxcar_search.h"
#include "stages/dedispersion/summing.h"

namespace skymill {
namespace {

/// The DMs of a part are this much further apart, for its sweep, than those of the whole band. That costs a pulse of
/// one sample about 5 % of its S/N in the search, and none in its row, which is measured again.
constexpr double part_coarseness = 1.5;
/// The parts together have about three times the trials of the whole band. Their threshold is raised until noise passes
/// it this many times less often, so that they add a third to the false peaks.
constexpr double part_rarity = 10;

/// A piece has two channels at the least.
Count count_pieces(const SweptBand& band, double narrowest) {
    Count pieces = 2;
    while (static_cast<double>(pieces) * narrowest <= 1.001 && 4 * pieces <= band.size()) pieces *= 2;
    return pieces == 2 ? 1 : pieces;
}

/// The fewest of `dms` that leave none further from them than half its `gaps` times `stretch`.
std::vector<double> thinned(const std::vector<double>& dms, const std::vector<double>& gaps, double stretch) {
    std::vector<double> kept;
    for (auto next = dms.begin(); next != dms.end();) {
        const double reach = gaps[next - dms.begin()] * stretch / 2;
        const auto chosen = std::upper_bound(next, dms.end(), *next + reach) - 1;
        kept.push_back(*chosen);
        next = std::upper_bound(chosen, dms.end(), *chosen + reach);
    }
    return kept;
}

class BandTrials {
public:
    BandTrials(const SweptBand& band, const DispersedBand& dispersed, Count factor, const BandRequest& request)
        : band_(band), request_(request), factor_(factor), piece_count_(count_pieces(band, request.narrowest)) {
        const GridRule rule{.least_downsampling = factor};
        for (const double dm : request.dms) {
            gaps_.push_back(dispersed.sweep(1) > 0 ? request.coarseness * (rule.next_trial(dispersed, dm) - dm) : 0);
        }
        tier_.strip = strip_rows_for(dispersed.tsamp * static_cast<double>(factor));
        tier_.sweep = request.dms.back() * band.last_delay(band.whole());
        const Range lowest_part = part_of({std::max<Count>(piece_count_ - 2, 0), 1});
        tier_.lead = round_up(rows(request.dms.back() * band.first_delay(lowest_part)), tier_.strip);

        for (Count index = 0; index < piece_count_; ++index) {
            const Range part = part_of({index, 1});
            const Range own = band.channels_in(part);
            const std::vector<int> channels(band.channels.begin() + own.first, band.channels.begin() + own.end());
            pieces_.push_back({dms_for(part, 1), lines_, band.first_delay(part), band.mean_delay(part)});
            plans_.emplace_back(dispersed, pieces_.back().dms, factor, suits_direct_sums(dispersed),
                                BandPiece{channels, tier_.lead});
            lines_ += std::ssize(pieces_.back().dms);
        }
    }

    Tier add(Graph& graph, const Resolution& filterbank) {
        if (request_.whole_band) add_trials({0, piece_count_}, 1, request_.threshold);
        const double threshold = std::sqrt(std::pow(request_.threshold, 2) + 2 * std::log(part_rarity));
        for (Count size = piece_count_ / 2; size >= 2; size /= 2) {
            for (Count first = 0; first + size <= piece_count_; first += size / 2)
                add_trials({first, size}, part_coarseness, threshold);
        }

        StreamInfo info{.axes = graph.info(filterbank.stream).axes};
        info.axes.back() = {"trial", lines_};
        const float gain = filterbank.gain / std::sqrt(static_cast<float>(std::ssize(band_.channels) * factor_));
        tier_.series = filterbank;
        tier_.series.stream = add_delayed_sums(graph, filterbank.stream, info, std::move(plans_), gain, tier_.lead);
        tier_.series.zero_is_missing = true;
        return std::move(tier_);
    }

private:
    struct Piece {
        std::vector<double> dms;
        Count first_line = 0;
        double first_delay = 0;
        double mean_delay = 0;
    };

    Count rows(double samples) const { return std::llround(samples / static_cast<double>(factor_)); }

    Range part_of(Range pieces) const {
        return between(pieces.first * band_.size() / piece_count_, pieces.end() * band_.size() / piece_count_);
    }

    std::vector<double> dms_for(Range part, double coarseness) const {
        const double sweep = band_.sweep(part);
        return thinned(request_.dms, gaps_, sweep > 0 ? coarseness * band_.sweep(band_.whole()) / sweep : 1e9);
    }

    /// The piece at its nearest DM, delayed so that its middle is in step with `dm`.
    TrialSeries::Term term_of(Count index, double dm) const {
        const Piece& piece = pieces_[index];
        auto nearest = std::min(std::ranges::lower_bound(piece.dms, dm), piece.dms.end() - 1);
        if (nearest != piece.dms.begin() && dm - nearest[-1] < *nearest - dm) --nearest;
        const Count trial = nearest - piece.dms.begin();
        const double delay = (dm - *nearest) * piece.mean_delay + *nearest * piece.first_delay;
        return {static_cast<int>(piece.first_line + trial),
                static_cast<int>(rows(delay) - plans_[index].advance(trial))};
    }

    void add_trials(Range pieces, double coarseness, double threshold) {
        const Range part = part_of(pieces);
        const double mean_delay = band_.mean_delay(part);
        for (const double dm : dms_for(part, coarseness)) {
            TrialSeries trial{.dm = dm,
                              .band = part,
                              .first_row = tier_.lead - rows(dm * band_.first_delay(part)),
                              .lost_rows = rows(dm * band_.last_delay(part)),
                              .centre_delay = rows(dm * mean_delay),
                              .threshold = threshold};
            for (Count index = pieces.first; index < pieces.end(); ++index) trial.terms.push_back(term_of(index, dm));
            tier_.trials.push_back(std::move(trial));
        }
    }

    const SweptBand& band_;
    const BandRequest& request_;
    Count factor_;
    Count piece_count_;
    /// For each of the request's DMs, how far apart the whole band's trials may be there.
    std::vector<double> gaps_;
    std::vector<Piece> pieces_;
    std::vector<DelayPlan> plans_;
    Count lines_ = 0;
    Tier tier_;
};

}  // namespace

bool has_parts(const SweptBand& band, double narrowest) {
    return count_pieces(band, narrowest) > 1;
}

Tier add_band_trials(Graph& graph, const Resolution& filterbank, const DispersedBand& dispersed, const SweptBand& band,
                     const BandRequest& request) {
    return BandTrials(band, dispersed, filterbank.factor, request).add(graph, filterbank);
}

}  // namespace skymill
