#include "stages/pulsars/peaks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "astro/constants.h"
#include "astro/dispersion.h"
#include "candidates/kinds.h"
#include "core/error.h"

namespace skymill {

double Peak::power() const {
    return std::accumulate(powers.begin(), powers.end(), 0.0);
}

double Peak::excursion(double seconds) const {
    return (std::abs(acceleration) + std::abs(jerk) * seconds / 2) * seconds / light_speed;
}

bool is_stronger_peak(const Peak& a, const Peak& b) {
    if (a.sigma != b.sigma) return a.sigma > b.sigma;
    const auto key = [](const Peak& peak) {
        return std::tuple(peak.frequency, peak.beam, std::abs(peak.acceleration), peak.acceleration,
                          std::isnan(peak.dm) ? 0 : peak.dm, peak.powers.size(), peak.power(), peak.jerk);
    };
    return key(a) < key(b);
}

std::vector<const Peak*> strongest_first(const std::vector<Peak>& peaks) {
    // With each sigma beside its pointer, the sort seldom has to follow one.
    using Ranked = std::pair<double, const Peak*>;
    std::vector<Ranked> ranked;
    ranked.reserve(peaks.size());
    for (const Peak& peak : peaks) ranked.emplace_back(peak.sigma, &peak);
    std::ranges::sort(ranked, [](const Ranked& a, const Ranked& b) {
        return a.first != b.first ? a.first > b.first : is_stronger_peak(*a.second, *b.second);
    });
    std::vector<const Peak*> ordered(ranked.size());
    std::ranges::transform(ranked, ordered.begin(), &Ranked::second);
    return ordered;
}

Count keep_strongest_peaks(std::vector<Peak>& peaks, Count most) {
    std::ranges::sort(peaks, is_stronger_peak);
    const Count dropped = std::max<Count>(std::ssize(peaks) - most, 0);
    peaks.resize(peaks.size() - dropped);
    return dropped;
}

TableSchema PeakList::schema(PeakSearch search) {
    const bool of_folds = search == PeakSearch::ffa;
    TableSchema made{{of_folds ? table_kind::ffa_peaks : table_kind::fourier_peaks},
                     {{"period", "s"},
                      {"frequency", "Hz"},
                      {"dm", dm_unit},
                      {"acceleration", "m/s^2"},
                      {"sigma"},
                      of_folds ? Column{"duty"} : Column::of_integers("harmonics"),
                      {of_folds ? "snr" : "power"},
                      Column::of_integers("beam"),
                      {"dm_step", dm_unit},
                      Column::of_integers("hits")}};
    if (search == PeakSearch::fdas)
        made.columns.insert(made.columns.end(), {{"jerk", "m/s^3"}, {"span_start", "s"}, {"span_length", "s"}});
    return made;
}

Table PeakList::table(Count most_harmonics) const {
    const bool of_folds = search == PeakSearch::ffa;
    Table table{.columns = schema(search).columns,
                .attributes = {{"resolution", resolution},
                               {"sample_rate", sampling},
                               {"averaged", noise.averaged},
                               {"trials", noise.trials},
                               {"threshold", threshold}},
                .coverage = SearchCoverage{resolution, sampling, noise.averaged, noise.trials, threshold, dm_lowest,
                                           dm_highest, beams}};
    if (!std::isnan(dm_lowest)) table.attributes.insert({{"dm_lowest", dm_lowest}, {"dm_highest", dm_highest}});
    Array powers{"powers", {{"peak", std::ssize(peaks)}, {.name = "harmonic", .length = most_harmonics, .origin = 1}}};
    powers.values.reserve(peaks.size() * most_harmonics);
    for (const Peak& peak : peaks) {
        std::vector<double> row{1 / peak.frequency,
                                peak.frequency,
                                peak.dm,
                                peak.acceleration,
                                peak.sigma,
                                of_folds ? peak.duty : peak.harmonics(),
                                of_folds ? peak.snr : peak.power(),
                                peak.beam,
                                peak.dm_step,
                                static_cast<double>(peak.hits)};
        if (search == PeakSearch::fdas) row.insert(row.end(), {peak.jerk, peak.span_start, peak.span_length});
        table.add_row(row);
        powers.values.insert(powers.values.end(), peak.powers.begin(), peak.powers.end());
        powers.values.resize(table.rows() * most_harmonics, static_cast<float>(not_measured));
    }
    if (!of_folds) table.arrays.push_back(std::move(powers));
    return table;
}

PeakList PeakList::of(const Table& table) {
    if (!table.coverage) fail("the table of peaks does not say what was searched");
    const SearchCoverage& covered = *table.coverage;
    PeakList list{.search = table.has("snr")    ? PeakSearch::ffa
                            : table.has("jerk") ? PeakSearch::fdas
                                                : PeakSearch::harmonics,
                  .resolution = covered.resolution,
                  .sampling = covered.sample_rate,
                  .noise = {covered.averaged, covered.trials},
                  .threshold = covered.threshold,
                  .dm_lowest = covered.dm_lowest,
                  .dm_highest = covered.dm_highest,
                  .beams = covered.beams};
    std::vector<Peak>& peaks = list.peaks;
    peaks.assign(table.rows(), {.resolution = list.resolution, .sampling = list.sampling, .noise = list.noise});
    const auto take = [&]<typename Value>(const char* name, Value Peak::*member) {
        const std::vector<double>& column = table.column(name);
        for (Count row = 0; row < table.rows(); ++row) peaks[row].*member = static_cast<Value>(column[row]);
    };
    take("frequency", &Peak::frequency);
    take("sigma", &Peak::sigma);
    take("dm", &Peak::dm);
    take("dm_step", &Peak::dm_step);
    take("acceleration", &Peak::acceleration);
    take("beam", &Peak::beam);
    take("hits", &Peak::hits);
    if (list.search == PeakSearch::fdas) {
        take("jerk", &Peak::jerk);
        take("span_start", &Peak::span_start);
        take("span_length", &Peak::span_length);
    }
    if (list.search == PeakSearch::ffa) {
        take("snr", &Peak::snr);
        take("duty", &Peak::duty);
        return list;
    }
    const Array* powers = table.array("powers");
    if (powers == nullptr) fail("the table of peaks lacks their powers");
    const std::vector<double>& harmonics = table.column("harmonics");
    for (Count row = 0; row < table.rows(); ++row) {
        const float* first = &powers->values[row * powers->axes[1].length];
        peaks[row].powers.assign(first, first + static_cast<Count>(harmonics[row]));
    }
    return list;
}

}  // namespace skymill
