#include "io/export/excerpt.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/export/filterbank_header.h"
#include "io/export/gap_filler.h"
#include "io/read/samples.h"

namespace skymill {
namespace {

constexpr Count excerpt_piece_samples = Count{1} << 20;

/// The sum over the polarisations of `box`, in falling channels; NaN where a sample is missing.
std::vector<float> read_intensity(Reader& recording, const Box& box) {
    const RecordingInfo& info = recording.info();
    std::vector<std::byte> packed(info.samples.bytes(box_size(box)));
    const Reader::Delivery delivery = recording.read(box, packed);
    std::vector<float> values(box_size(box));
    unpack_samples(info.samples, packed.data(), 0, std::span(values));

    const Count pols = box[pol_axis].count;
    const Count channels = box[channel_axis].count;
    const bool rising = info.axes[channel_axis].step > 0;
    std::vector<float> total(box[time_axis].count * channels);
    const auto at = [&](Count row, Count channel) -> float& {
        return total[row * channels + (rising ? channels - 1 - channel : channel)];
    };
    for (Count line = 0; line < box[time_axis].count * pols; ++line) {
        for (Count channel = 0; channel < channels; ++channel) {
            at(line / pols, channel) += values[line * channels + channel];
        }
    }
    for (const Box& missing : delivery.missing) {
        for (Count row = missing[time_axis].first; row < missing[time_axis].end(); ++row) {
            for (Count channel = missing[channel_axis].first; channel < missing[channel_axis].end(); ++channel) {
                at(row - box[time_axis].first, channel) = NAN;
            }
        }
    }
    return total;
}

}  // namespace

void write_excerpt(Reader& recording, Count beam, Range rows, const File& file) {
    const RecordingInfo& info = recording.info();
    const Axis& channels = info.axes[channel_axis];
    const FilterbankHeader header{.observation = info.observation,
                                  .first_time = info.axes[time_axis].at(rows.first),
                                  .tsamp = info.axes[time_axis].step,
                                  .fch1 = std::max(channels.at(0), channels.at(channels.length - 1)),
                                  .foff = -std::abs(channels.step),
                                  .channels = channels.length,
                                  .first_beam = beam};
    file.write(header.sigproc());
    const bool two_hands = info.observation.polarisations == Polarisations::two_hands;
    const Range pols{0, std::min<Count>(info.axes[pol_axis].length, two_hands ? 2 : 1)};
    const Range all{0, channels.length};
    const Count piece_rows = ceil_div(excerpt_piece_samples, channels.length);
    GapFiller filler({channels.length});
    for (Count first = rows.first; first < rows.end(); first += piece_rows) {
        const Range piece = overlap({first, piece_rows}, rows);
        std::vector<float> total = read_intensity(recording, {piece, {beam, 1}, pols, all});
        filler.fill({piece, all}, total);
        file.write(std::as_bytes(std::span(total)));
    }
}

}  // namespace skymill
