#pragma once

#include "io/result/file_array.h"
#include "io/result/hdf5_output.h"

namespace skymill::hdf5 {

/// The last chunk takes its whole size on disk, so chunks of short rows are kept small.
inline constexpr Count usual_chunk_room = Count{64} << 10;

/// A new dataset of fixed-size elements, stored as they are in memory. Where the first length is `unknown_length` it
/// grows as rows come; otherwise it is contiguous, and values go to the file without passing through HDF5.
class DatasetWriter {
public:
    /// One that grows may also hold text, which is written as pointers to C strings. Its chunks span as many rows as
    /// fit in `chunk_room` bytes.
    DatasetWriter(const Output& output, hid_t parent, const std::string& name, hid_t type, std::vector<Count> shape,
                  Count chunk_room = usual_chunk_room);

    hid_t id() const { return dataset_; }
    bool grows() const { return !array_.shape.empty() && array_.shape[0] == unknown_length; }
    /// The first length, as it is now.
    Count rows() const { return rows_; }

    void write(const Box& box, std::span<const std::byte> values);
    /// Throws Error if fewer values were written than the dataset holds: the rest would read as zeros.
    void check_filled() const;
    void set_attributes(const Attributes& attributes) const;

private:
    void append(const Box& box, std::span<const std::byte> values);

    const Output* output_;
    std::string name_;
    FileArray array_;
    Handle dataset_;
    Count rows_ = 0;
    Count written_ = 0;
};

/// A dataspace of `shape`, with the first length unlimited where it is `unknown_length`; a scalar if `shape` is empty.
Handle make_space(const std::vector<Count>& shape, std::string_view attempt);

/// The two dataspaces of a transfer between `box` of `dataset` and a dense array.
struct Selection {
    Selection(hid_t dataset, const Box& box, std::string_view attempt);

    Handle in_file;
    Handle in_memory;
};

/// Names the dimensions of `dataset`, as h5py's `dims[i].label` shows them.
void label_dimensions(hid_t dataset, const std::vector<std::string>& labels, std::string_view attempt);

std::vector<const char*> c_strings(const std::vector<std::string>& texts);

}  // namespace skymill::hdf5
