#include "io/read/hdf5/dataset_reader.h"

#include "core/error.h"
#include "io/read/header.h"
#include "io/read/limits.h"
#include "io/read/strided.h"

namespace skymill {

DatasetReader::DatasetReader(std::unique_ptr<Dataset> dataset, std::vector<RecordingAxis> axes, const std::string& name)
    : dataset_(std::move(dataset)), axes_(std::move(axes)) {
    const std::vector<Count>& stored = dataset_->shape();
    if (axes_.size() != stored.size()) {
        fail("{}: the dataset has {} dimensions, not {}; name each in input.axes, from time, beam, pol and channel",
             name, stored.size(), axes_.size());
    }
    std::vector<Count> shape(4, 1);
    for (std::size_t dimension = 0; dimension < axes_.size(); ++dimension) {
        shape[axes_[dimension]] = stored[dimension];
        if (axes_[dimension] == time_axis && !dataset_->chunk_shape().empty()) {
            info_.chunk_rows = dataset_->chunk_shape()[dimension];
        }
    }
    if (stored[0] < dataset_->declared_length()) {
        const std::string shortfall = fmt::format("the external file {} holds {} of the {} rows declared",
                                                  dataset_->files().back(), stored[0], dataset_->declared_length());
        if (axes_[0] != time_axis) fail("{}: {}; it is truncated", name, shortfall);
        info_.warnings.push_back(shortfall + "; only those are read");
    }
    set_shape(info_, name, shape[time_axis], shape[beam_axis], shape[pol_axis], shape[channel_axis]);
    info_.samples = dataset_->samples();
    dataset_->check_claim(info_.samples.bytes(info_.rows() * info_.row_size()), limits::free_unstored_bytes);
    dataset_->check_claim(info_.samples.bytes(info_.row_size()), 0);
    info_.files = dataset_->files();
}

Reader::Delivery DatasetReader::read(const Box& box, std::span<std::byte> into) {
    const std::vector<Count> dense = dense_strides(box_shape(box));
    Box stored;
    std::vector<Count> strides;
    for (const RecordingAxis axis : axes_) {
        stored.push_back(box[axis]);
        strides.push_back(dense[axis]);
    }
    Delivery delivery{box[time_axis].count};
    for (const Box& unwritten : dataset_->read(stored, strides, into.data())) {
        Box& part = delivery.missing.emplace_back(box);
        for (std::size_t dimension = 0; dimension < axes_.size(); ++dimension) {
            part[axes_[dimension]] = unwritten[dimension];
        }
    }
    return delivery;
}

}  // namespace skymill
