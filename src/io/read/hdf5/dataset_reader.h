#pragma once

#include "io/read/format.h"
#include "io/read/hdf5/dataset.h"

namespace skymill {

/// A recording that is one HDF5 dataset.
class DatasetReader : public FormatReader {
public:
    /// `axes` says what each dimension is. Sets the shape, the samples and the files of the description.
    DatasetReader(std::unique_ptr<Dataset> dataset, std::vector<RecordingAxis> axes, const std::string& name);

    Delivery read(const Box& box, std::span<std::byte> into) override;

private:
    std::unique_ptr<Dataset> dataset_;
    std::vector<RecordingAxis> axes_;
};

}  // namespace skymill
