#include "stages/bursts/waterfall.h"

#include "compute/pinned_pool.h"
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
    arguments.insert(
        arguments.end(),
        {first_line, order_, delays_, channels_, sub_bands_, place.pixels, place.start / factor, place.pixel / factor,
         static_cast<float>(place.dm / static_cast<double>(factor)), resolution.zero_is_missing ? 0.0F : NAN,
         static_cast<float>(resolution.gain), static_cast<float>(factor), int{adding}, planes});
    device_.compute_queue().launch(
        device_.kernel({"waterfall.cl"}, "cut_waterfall"),
        device_.is_cpu() ? Grid::of_groups(sub_bands_, 1) : Grid::over(sub_bands_ * place.pixels, 64), arguments);
}

Waterfall WaterfallCutter::cut(const Resolution& resolution, const View& view, Count first_line,
                               const WaterfallPlace& place) const {
    const Count size = bytes(sub_bands_, place.pixels);
    const auto pinned = device_.download_blocks().take(size);
    {
        const std::lock_guard lock(*launching_);
        const Buffer planes = device_.allocate(size);
        launch(resolution, view, first_line, place, {planes}, false);
        pinned->last_use = device_.compute_queue().read(planes, 0, pinned->bytes.first(size));
    }
    wait_for(pinned->last_use);
    const auto* values = reinterpret_cast<const float*>(pinned->bytes.data());
    return {place, resolution.factor, sub_bands_, std::vector(values, values + size / 4)};
}

void WaterfallCutter::add(const View& view, Count first_line, const WaterfallPlace& place, const Slice& planes) const {
    launch({}, view, first_line, place, planes, true);
}

}  // namespace skymill
