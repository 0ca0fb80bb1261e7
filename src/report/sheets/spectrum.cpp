#include "report/sheets/spectrum.h"

#include <fmt/format.h>

#include <cmath>

#include "report/plot/levels.h"
#include "report/plot/words.h"
#include "report/sheets/reading.h"
#include "report/sheets/spectral_peaks.h"

namespace skymill::report {
namespace {

using namespace plot;

constexpr Count most_labels = 10;
/// Finding the peaks of a spectrum takes about as long as reading it this many times.
constexpr Count peak_work = 4;
/// In a longer spectrum, a linear scale would squeeze most pulsars into its first pixels.
constexpr Count most_linear_bins = 16385;

/// Bin 0 holds the mean, which dwarfs the rest or is exactly 0.
void drop_mean(const Axis& bins, std::span<double> values) {
    if (bins.at(0) == 0) values[0] = missing;
}

double resolution_of(const Axis& bins) {
    return std::abs(bins.at(1) - bins.at(0));
}

/// The frequency, and the period if there is one, to the digits that the resolution bears out.
std::vector<std::string> peak_label(const Axis& bins, double frequency) {
    const double resolved = std::floor(std::log10(std::abs(frequency))) - std::floor(std::log10(resolution_of(bins)));
    const int digits = std::isfinite(resolved) ? static_cast<int>(std::clamp(resolved + 1, 2.0, 8.0)) : 2;
    if (bins.unit != "Hz") return {rounded(frequency, digits) + " " + bins.unit};
    if (frequency == 0) return {"0 Hz"};
    return {rounded(frequency, digits) + " Hz", period_text(1 / std::abs(frequency), digits)};
}

bool is_in_beam(const Candidate& pulsar, const Field& spectrum, const Position& at) {
    const int beam = spectrum.info.find("beam");
    return beam < 0 || pulsar.beam == spectrum.axis(beam).at(at[beam]);
}

/// Marks the harmonics that a search summed, and labels the first.
void mark_pulsar(Panel& panel, const Axis& bins, const std::vector<double>& values, const Candidate& pulsar) {
    for (int harmonic = 1; harmonic <= std::fmin(std::fmax(pulsar.harmonics, 1), 64); ++harmonic) {
        const double bin = std::round((harmonic / pulsar.period - bins.at(0)) / resolution_of(bins));
        if (!(bin >= 0 && bin < static_cast<double>(bins.length))) return;
        const Dot& dot = panel.dots.emplace_back(
            Dot{harmonic / pulsar.period, values[static_cast<Count>(bin)], 3.2, series_colour(1)});
        if (harmonic > 1) continue;
        panel.callouts.push_back({dot.x, dot.y, peak_label(bins, dot.x)});
        panel.callouts.back().lines.push_back(fixed(pulsar.sigma, 1) + " σ");
    }
    panel.legend = {{"harmonics of a candidate", series_colour(1)}};
}

Figure spectrum_figure(const ResultReader& reader, const Field& spectrum, const Position& at,
                       const std::vector<Candidate>& pulsars) {
    const Axis& bins = spectrum.info.axis("bin");
    std::vector<double> values = spectrum.line(reader, at, spectrum.info.find("bin"));
    drop_mean(bins, values);
    Panel panel{wide_frame(figure_top, 330), scale_of(bins)};
    if (bins.length > most_linear_bins && bins.at(0) == 0 && bins.at(1) > 0) {
        panel.x.logarithmic = true;
        panel.x.range.low = bins.at(1);
    }
    Envelope envelope(bins, static_cast<Count>(panel.frame.width), panel.x.logarithmic);
    envelope.add(0, values);
    panel.lines = {{envelope.curve(), {colours::blue, 1}}};
    panel.y = line_scale(panel.lines[0].curve.y, "Power", spectrum.info.unit).padded(0, 0.16);

    for (const Candidate& pulsar : pulsars) {
        if (std::ssize(panel.callouts) < most_labels && is_in_beam(pulsar, spectrum, at))
            mark_pulsar(panel, bins, values, pulsar);
    }
    for (const Count bin : standing_peaks(heights_above_floor(values), most_labels)) {
        const auto is_here = [&](const Dot& dot) { return std::abs(dot.x - bins.at(bin)) < 2 * resolution_of(bins); };
        if (std::ranges::any_of(panel.dots, is_here)) continue;
        panel.dots.push_back({bins.at(bin), values[bin], 2.5, colours::red});
        panel.callouts.push_back({bins.at(bin), values[bin], peak_label(bins, bins.at(bin))});
    }
    const std::string note =
        fmt::format("{} bins of {} {}. {}", bins.length, rounded(resolution_of(bins), 3), bins.unit,
                    panel.callouts.empty() ? "No peak stands out from the noise."
                                           : "The peaks that stand highest above the noise are labelled.");
    return figure_of("Power spectrum", {panel}, note);
}

Figure beams_figure(const ResultReader& reader, const Field& spectrum, Position at) {
    const int beam = spectrum.info.find("beam");
    const Axis& beams = spectrum.axis(beam);
    const Axis& bins = spectrum.info.axis("bin");
    Panel panel{wide_frame(figure_top, std::clamp(static_cast<double>(beams.length) * 8, 130.0, 400.0), true)};
    // Cells are two pixels wide, since a peak fills only one cell and would otherwise be hard to see.
    GridBuilder builder({bins, static_cast<Count>(panel.frame.width / 2)},
                        {beams, static_cast<Count>(panel.frame.height)});
    for (at[beam] = 0; at[beam] < beams.length; ++at[beam]) {
        std::vector<double> values = spectrum.line(reader, at, spectrum.info.find("bin"));
        drop_mean(bins, values);
        std::vector<double> heights = heights_above_floor(values);
        if (bins.at(0) == 0) heights[0] = heights[1];
        builder.add({0, bins.length}, {at[beam], 1}, heights, true);
    }
    panel.x = scale_of(bins, builder.x());
    panel.y = scale_of(beams, builder.y());
    Grid grid = builder.maxima();
    const double usual = median(grid.values);
    panel.show(std::move(grid), {"Height (σ)", "", {usual - 1, usual + 8}});
    return figure_of("Power spectra of all beams", {panel},
                     "Height above the noise floor. A source shows in one beam or a few; interference shows in most.");
}

}  // namespace

bool is_spectrum(const Field& field) {
    const auto fits = [&](int place) {
        return field.axis(place).name == "bin" || field.axis(place).name == "beam" || field.axis(place).name == "pol";
    };
    return field.name == "data" && field.size() > 0 && !is_complex(field.info.element) && field.info.has("bin") &&
           field.info.axis("bin").length > 2 && std::ranges::all_of(field.long_axes(), fits);
}

std::vector<SpectralPeak> highest_peaks(const ResultReader& reader, const Field& spectrum) {
    const int along = spectrum.info.find("bin");
    const Axis& bins = spectrum.axis(along);
    // Short spectra are read together: a read costs as much as several thousand bins.
    const bool together = along + 1 == std::ssize(spectrum.info.axes) && spectrum.size() <= Count{1} << 20;
    const std::vector<double> all =
        together ? in_turn([&] { return reader.values(spectrum.group); }) : std::vector<double>{};
    std::vector<SpectralPeak> peaks;
    for (Count index = 0; index < choice_count(spectrum, {along}); ++index) {
        const Choice chosen = choice(spectrum, {along}, index);
        std::vector<double> values =
            together ? std::vector(&all[index * bins.length], &all[index * bins.length] + bins.length)
                     : spectrum.line(reader, chosen.at, along);
        drop_mean(bins, values);
        const std::vector<double> heights = heights_above_floor(values);
        SpectralPeak& peak = peaks.emplace_back();
        for (const Count bin : standing_peaks(heights, 1)) {
            const std::vector<std::string> label = peak_label(bins, bins.at(bin));
            peak = {heights[bin], label[0] + (label.size() > 1 ? " (" + label[1] + ")" : "")};
            if (!chosen.name.empty()) peak.description += ", " + chosen.name;
        }
    }
    return peaks;
}

void add_spectrum(Contents& contents, const Field& spectrum, const std::vector<SpectralPeak>& peaks,
                  const std::vector<Candidate>& pulsars) {
    const int bin = spectrum.info.find("bin");
    const int beam = spectrum.info.find("beam");
    std::vector<double> interest(choice_count(spectrum, {bin}));
    std::map<std::string, std::vector<Candidate>> shown_by;
    for (Count index = 0; index < std::ssize(interest); ++index) {
        if (index < std::ssize(peaks) && pulsars.empty()) interest[index] = peaks[index].height;
        const Choice chosen = choice(spectrum, {bin}, index);
        for (const Candidate& pulsar : pulsars) {
            if (!is_in_beam(pulsar, spectrum, chosen.at)) continue;
            interest[index] = std::max(interest[index], pulsar.strength());
            shown_by[chosen.name].push_back(pulsar);
        }
    }
    const auto make = [=](const ResultReader& reader, const Position& at) {
        return spectrum_figure(reader, spectrum, at, pulsars);
    };
    contents.add_choices(spectrum.group, spectrum, {bin}, make, interest, peak_work);
    for (Sheet& sheet : contents.sheets) {
        if (sheet.topic == spectrum.group) sheet.candidates = shown_by[sheet.choice];
    }
    if (beam < 0 || spectrum.axis(beam).length == 1) return;
    contents.add_choices(
        spectrum.group + " beams", spectrum, {beam, bin},
        [=](const ResultReader& reader, const Position& at) { return beams_figure(reader, spectrum, at); }, {},
        peak_work);
}

}  // namespace skymill::report
