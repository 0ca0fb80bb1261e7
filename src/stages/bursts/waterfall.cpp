#include "stages/bursts/waterfall.h"

#include "stages/step.h"

namespace skymill {

WaterfallCutter::WaterfallCutter(Device& device, const std::vector<int>& channels, const std::vector<double>& delays,
                                 Count sub_bands)
    : device_(device),
      channels_(std::ssize(channels)),
      sub_bands_(sub_bands),
      order_(device.constant(channels)),
      delays_(device.constant(std::vector<float>(delays.begin(), delays.end()))) {}

void WaterfallCutter::launch(const Resolution& resolution, const View& view, Count first_line,
                             const WaterfallPlace& place, const Slice& planes, bool adding) const {
    const Count factor = resolution.factor;
    std::vector<Argument> arguments;
    append_view(arguments, view);
    arguments.insert(arguments.end(),
                     {first_line, order_, delays_, channels_, sub_bands_, place.pixels, place.start / factor,
                      place.pixel / factor, static_cast<float>(place.dm / static_cast<double>(factor)),
                      resolution.zero_is_missing ? 0.0F : NAN, int{adding}, planes});
    device_.compute_queue().launch(
        device_.kernel({"waterfall.cl"}, "cut_waterfall"),
        device_.is_cpu() ? Grid::of_groups(sub_bands_, 1) : Grid::over(sub_bands_ * place.pixels, 64), arguments);
}

Waterfall WaterfallCutter::cut(const Resolution& resolution, const View& view, Count first_line,
                               const WaterfallPlace& place) const {
    const Buffer planes = device_.allocate(bytes(sub_bands_, place.pixels));
    launch(resolution, view, first_line, place, {planes}, false);
    const Count size = sub_bands_ * place.pixels;
    Waterfall waterfall{place, resolution.factor, sub_bands_, std::vector<float>(2 * size)};
    wait_for(device_.compute_queue().read(planes, 0, std::as_writable_bytes(std::span(waterfall.planes))));
    for (Count i = 0; i < size; ++i) {
        waterfall.planes[i] *= resolution.gain;
        waterfall.planes[size + i] *= static_cast<float>(resolution.factor);
    }
    return waterfall;
}

void WaterfallCutter::add(const View& view, Count first_line, const WaterfallPlace& place, const Slice& planes) const {
    launch({}, view, first_line, place, planes, true);
}

}  // namespace skymill
