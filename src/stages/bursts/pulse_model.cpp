#include "stages/bursts/pulse_model.h"

#include <cmath>

namespace skymill {

bool sweeps_cross(const SweptBand& band, const Boxcar& a, const Boxcar& b) {
    const double at_top = a.time - b.time + (a.dm - b.dm) * band.first_delay(b.band);
    const double at_bottom = a.time - b.time + (a.dm - b.dm) * band.last_delay(b.band);
    const double slack = (a.width + b.width) / 2 + 1;
    return std::min(at_top, at_bottom) <= slack && std::max(at_top, at_bottom) >= -slack;
}

double PulseModel::share_before(double time) const {
    const auto steps = static_cast<double>(shares.size() - 1);
    const double place = (time - first) / (last - first) * steps;
    if (place <= 0 || place >= steps) return place <= 0 ? 0 : 1;
    const auto index = static_cast<std::size_t>(place);
    return shares[index] + (shares[index + 1] - shares[index]) * (place - static_cast<double>(index));
}

double PulseModel::share_between(const SweptBand::SubBand& sub_band, double other_dm, double from, double to) const {
    const double lag = (dm - other_dm) * sub_band.delay;
    // The wrong DM also smears the pulse within the sub-band. Where that is longer than the span, the span gets its
    // part of all that lies within the smear.
    const double length = std::max(to - from, std::abs(dm - other_dm) * sub_band.spread);
    const double middle = (from + to) / 2 - lag;
    if (middle + length / 2 <= first || middle - length / 2 >= last) return 0;
    return (share_before(middle + length / 2) - share_before(middle - length / 2)) * (to - from) / length;
}

double PulseModel::snr_in(const SweptBand& band, const Boxcar& boxcar) const {
    if (fluences.empty() || !sweeps_cross(band, extent(), boxcar)) return 0;
    double sum = 0;
    const Range lit = overlap(reach, boxcar.band);
    for (Count i = lit.first; i < lit.end(); ++i) {
        sum += fluences[i] * share_between(band.sub_bands[i], boxcar.dm, boxcar.time - boxcar.width / 2,
                                           boxcar.time + boxcar.width / 2);
    }
    double weight = 0;
    for (Count i = boxcar.band.first; i < boxcar.band.end(); ++i) weight += weights[i];
    return weight > 0 ? sum / std::sqrt(weight * boxcar.width) : 0;
}

double PulseModel::unseen_snr_in(const SweptBand& band, const Boxcar& boxcar) const {
    if (gaps.empty()) return 0;
    PulseModel flat = *this;
    flat.shares = {0, 1};
    double snr = 0;
    for (const Gap& gap : gaps) {
        flat.first = gap.first;
        flat.last = gap.last;
        snr += gap.share * flat.snr_in(band, boxcar);
    }
    return std::max(snr, 0.0);
}

Range PulseModel::pixels_of(const SweptBand::SubBand& sub_band, const Waterfall& waterfall, double from,
                            double to) const {
    const double lag = (dm - waterfall.dm) * sub_band.delay - static_cast<double>(waterfall.start);
    const double smear = std::abs(dm - waterfall.dm) * sub_band.spread / 2 + static_cast<double>(waterfall.row) / 2;
    const auto pixel = static_cast<double>(waterfall.pixel);
    return overlap(between(static_cast<Count>(std::floor((from + lag - smear) / pixel)),
                           static_cast<Count>(std::ceil((to + lag + smear) / pixel))),
                   {0, waterfall.pixels});
}

bool PulseModel::reaches(const SweptBand& band, const Waterfall& waterfall, double from, double to) const {
    const auto length = static_cast<double>(waterfall.pixels * waterfall.pixel);
    // A sub-band's smear is about its mean delay, so it may pass the band's edge, but never by a whole sweep.
    const double smear = std::abs(dm - waterfall.dm) * band.sweep(band.whole());
    const double slack = smear + 2 * static_cast<double>(waterfall.row);
    return sweeps_cross(band, {(from + to) / 2, to - from + slack, dm},
                        {static_cast<double>(waterfall.start) + length / 2, length, waterfall.dm, band.whole()});
}

void PulseModel::mask(const SweptBand& band, Waterfall& waterfall, double margin) const {
    mask_between(band, waterfall, first - margin, last + margin);
}

void PulseModel::mask_closely(const SweptBand& band, Waterfall& waterfall) const {
    mask_between(band, waterfall, first + faint_before, last - faint_after);
}

void PulseModel::mask_between(const SweptBand& band, Waterfall& waterfall, double from, double to) const {
    if (!reaches(band, waterfall, from, to)) return;
    for (Count i = reach.first; i < reach.end(); ++i) {
        const Range pixels = pixels_of(band.sub_bands[i], waterfall, from, to);
        for (Count pixel = pixels.first; pixel < pixels.end(); ++pixel)
            waterfall.sums(i)[pixel] = waterfall.weights(i)[pixel] = 0;
    }
}

void PulseModel::subtract(const SweptBand& band, Waterfall& waterfall) const {
    if (fluences.empty() || !reaches(band, waterfall, first, last)) return;
    // This is `share_between` for each pixel, with all that is alike for a sub-band worked out once. In a crowded
    // recording it takes most of the host's time.
    const auto steps = static_cast<double>(shares.size() - 1);
    const double per_sample = steps / (last - first);
    const auto share_at = [&](double place) {
        if (place <= 0 || place >= steps) return place <= 0 ? 0.0 : 1.0;
        const auto index = static_cast<Count>(place);
        return shares[index] + (shares[index + 1] - shares[index]) * (place - static_cast<double>(index));
    };
    const auto pixel_length = static_cast<double>(waterfall.pixel);
    std::vector<Range> touched;
    std::vector<float> signals;
    double matched = 0;
    double expected = 0;
    for (Count i = reach.first; i < reach.end(); ++i) {
        const SweptBand::SubBand& sub_band = band.sub_bands[i];
        const Range pixels = touched.emplace_back(pixels_of(sub_band, waterfall, first, last));
        const double length = std::max(pixel_length, std::abs(dm - waterfall.dm) * sub_band.spread);
        const double start =
            static_cast<double>(waterfall.start) + (pixel_length - length) / 2 - (dm - waterfall.dm) * sub_band.delay;
        const double height = fluences[i] * pixel_length / length;
        const std::span<const float> sums = waterfall.sums(i);
        const std::span<const float> counts = waterfall.weights(i);
        for (Count pixel = pixels.first; pixel < pixels.end(); ++pixel) {
            signals.push_back(0);
            if (counts[pixel] == 0) continue;
            const double place = (start - first + static_cast<double>(pixel) * pixel_length) * per_sample;
            const double signal = height * (share_at(place + length * per_sample) - share_at(place));
            signals.back() = static_cast<float>(signal);
            const double weighted = signal / counts[pixel];
            matched += weighted * sums[pixel];
            expected += weighted * signal;
        }
    }
    const auto present = static_cast<float>(expected > 0 ? std::clamp(matched / expected, 0.0, 1.0) : 0);
    auto signal = signals.begin();
    for (Count i = 0; i < reach.count; ++i) {
        const std::span<float> sums = waterfall.sums(reach.first + i);
        for (Count pixel = touched[i].first; pixel < touched[i].end(); ++pixel) sums[pixel] -= present * *signal++;
    }
}

}  // namespace skymill
