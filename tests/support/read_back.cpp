#include "support/read_back.h"

#include "io/read/samples.h"

namespace skymill::test {

ReadBack::ReadBack(const std::string& path) {
    const auto reader = open_recording(path);
    info = reader->info();
    Box all;
    for (const Axis& axis : info.axes) all.push_back({0, axis.length});
    std::vector<std::byte> bytes(info.samples.bytes(box_size(all)));
    reader->read(all, bytes);
    values.resize(box_size(all));
    unpack_samples(info.samples, bytes.data(), 0, std::span(values));
}

float ReadBack::at(Count time, Count beam, Count pol, Count channel) const {
    const Count spectrum = (time * info.axes[beam_axis].length + beam) * info.axes[pol_axis].length + pol;
    return values.at(spectrum * info.axes[channel_axis].length + channel);
}

}  // namespace skymill::test
