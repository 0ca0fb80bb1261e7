#include "io/read/hdf5/mask.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "core/error.h"
#include "io/read/hdf5/dataset_reader.h"
#include "io/read/recoded.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

bool has_written_mask(const Hdf5Input& input) {
    if (!input.has("/mask")) return false;
    const std::string attempt = input.name() + ": cannot read /mask";
    const hdf5::Handle mask = input.open("/mask");
    if (H5Iget_type(mask) != H5I_DATASET) return false;
    const hdf5::Handle creation(H5Dget_create_plist(mask), attempt);
    return hdf5::check(H5Pget_layout(creation), attempt) == H5D_VIRTUAL || H5Dget_storage_size(mask) > 0;
}

/// A mask may flag every other sample, which is far too many for a list of boxes. So they are delivered as NaN.
template <typename Real>
Recode masking(std::shared_ptr<Reader> mask, SampleFormat format) {
    return [mask = std::move(mask), format = std::move(format)](const Box& box, std::span<const std::byte> stored,
                                                                std::span<std::byte> into) {
        const std::span values(reinterpret_cast<Real*>(into.data()), into.size() / sizeof(Real));
        if (stored.data() != into.data()) unpack_samples(format, stored.data(), 0, values);

        const SampleFormat& flag_format = mask->info().samples;
        const Count count = box_size(box);
        const Scratch packed(flag_format.bytes(count));
        const Reader::Delivery delivery = mask->read(box, packed.bytes());
        const Scratch unpacked(count * Count{sizeof(float)});
        const std::span flags(reinterpret_cast<float*>(unpacked.data()), count);
        unpack_samples(flag_format, packed.data(), 0, flags);
        for (Box unwritten : delivery.missing) {
            for (std::size_t axis = 0; axis < box.size(); ++axis) unwritten[axis].first -= box[axis].first;
            for_each_run(box_shape(box), unwritten,
                         [&](Count first, Count length) { std::ranges::fill(flags.subspan(first, length), 0.0F); });
        }
        const Count parts = format.complex ? 2 : 1;
        for (Count i = 0; i < count; ++i) {
            if (flags[i] != 0) std::ranges::fill(values.subspan(i * parts, parts), Real{NAN});
        }
    };
}

}  // namespace

Opened with_mask(Opened data, const Hdf5Input& input, const std::vector<RecordingAxis>& axes) {
    if (!has_written_mask(input)) return data;
    auto dataset = std::make_unique<Dataset>(input, "/mask");
    const auto length_of = [&](RecordingAxis axis) { return data->info().axes[axis].length; };
    if (!std::ranges::equal(dataset->shape(), axes, {}, {}, length_of) || dataset->samples().complex) {
        fail("{}: /mask is not one number for each sample of /data, so what it flags cannot be told", input.name());
    }
    std::vector<std::string>& files = data->description().files;
    files.insert(files.end(), dataset->files().begin(), dataset->files().end());
    const auto mask = std::make_shared<DatasetReader>(std::move(dataset), axes, input.name());

    const SampleFormat stored = data->info().samples;
    const bool needs_double = sample_bits(stored.type) >= 32 && stored.type != SampleType::float32;
    return recoded(std::move(data), {needs_double ? SampleType::float64 : SampleType::float32, stored.complex},
                   needs_double ? masking<double>(mask, stored) : masking<float>(mask, stored));
}

}  // namespace skymill
