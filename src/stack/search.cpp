#include "stack/search.h"

#include <cmath>

#include "core/thread_pool.h"
#include "stack/floor.h"

namespace skymill {
namespace {

constexpr Count most_peaks_in_beam = 4096;

void keep_strongest_in_beam(std::vector<Peak>& peaks) {
    std::ranges::sort(peaks, is_stronger_peak);
    if (std::ssize(peaks) > most_peaks_in_beam) peaks.resize(most_peaks_in_beam);
}

/// The harmonic sums that pass `threshold` and both their neighbours.
std::vector<Peak> find_peaks(std::span<const float> spectrum, const HarmonicSearch& search, const Significance& noise,
                             double threshold) {
    std::vector<Peak> peaks;
    std::vector<double> sums(spectrum.size() + 1);
    for (Count level = 0; level < std::ssize(search.levels); ++level) {
        const Count harmonics = Count{1} << level;
        for (Count entry = 0; entry < std::ssize(spectrum); ++entry) {
            for (Count odd = 1; odd <= harmonics; odd += 2) sums[entry] += spectrum[harmonic_entry(entry, odd, level)];
        }
        const double least = noise.power_for(threshold, static_cast<double>(harmonics));
        for (Count entry = search.levels[level].first; entry < search.levels[level].end(); ++entry) {
            if (sums[entry] <= least || sums[entry] < sums[entry - 1] || sums[entry] <= sums[entry + 1]) continue;
            std::vector<float> powers;
            for (Count harmonic = 1; harmonic <= harmonics; ++harmonic)
                powers.push_back(spectrum[harmonic_entry(entry, harmonic, level)]);
            Peak peak = search.peak(entry, std::move(powers), noise);
            if (!is_echo(peak)) peaks.push_back(std::move(peak));
            if (std::ssize(peaks) > 2 * most_peaks_in_beam) keep_strongest_in_beam(peaks);
        }
    }
    keep_strongest_in_beam(peaks);
    return peaks;
}

}  // namespace

Table search_stack(const Stack& stack, const StackSearch& search) {
    const SpectraSetup& setup = stack.setup;
    const HarmonicSearch sums(setup.frequencies, setup.entries_per_bin, search.harmonics, search.shortest_period,
                              search.longest_period);
    if (sums.sums() == 0) {
        fail(
            "no period from {:g} to {:g} s spans two samples and fits six times in a day's span; change --period-min "
            "or --period-max",
            search.shortest_period, search.longest_period);
    }
    const double trials = sums.sums() * static_cast<double>(setup.beams.length);
    const std::vector<Range> zapped = zapped_entries(search.zaps, setup.frequencies, setup.entries_per_bin);

    std::vector<std::vector<Peak>> found(setup.beams.length);
    parallel_for(setup.beams.length, [&](Count beam) {
        const Stack::Totals totals = stack.totals(beam);
        if (totals.days == 0) return;
        const auto first = stack.spectra.begin() + beam * setup.frequencies.length;
        std::vector<float> spectrum(first, first + setup.frequencies.length);
        for (const Range range : zapped) std::fill_n(spectrum.begin() + range.first, range.count, NAN);
        flatten(spectrum, stack, beam);
        found[beam] = find_peaks(spectrum, sums, {1 / totals.variance, trials}, search.threshold);
        for (Peak& peak : found[beam]) peak.beam = setup.beams.at(beam);
    });

    std::vector<Peak> peaks;
    for (std::vector<Peak>& beam : found) std::ranges::move(beam, std::back_inserter(peaks));
    Table table = source_table(sift_peaks(peaks, {.threshold = search.threshold}).sources, setup.observation);
    std::erase_if(table.columns, [](const Column& column) { return column.name == "dm_hits"; });
    table.attributes.insert({{"threshold", search.threshold}, {"trials", trials}});
    return table;
}

}  // namespace skymill
