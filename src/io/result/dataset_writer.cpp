#include "io/result/dataset_writer.h"

#include "core/error.h"

namespace skymill::hdf5 {
namespace {

constexpr Count chunk_bytes = Count{4} << 20;

/// Whole inner axes where they fit, so that a block of rows is few writes.
std::vector<hsize_t> chunk_shape(const FileArray& array, Count room) {
    std::vector<hsize_t> chunk(array.shape.size());
    Count bytes = array.element_bytes;
    for (std::size_t i = chunk.size() - 1; i > 0; --i) {
        const Count length = std::max<Count>(array.shape[i], 1);
        const Count pieces = ceil_div(length, std::max<Count>(chunk_bytes / bytes, 1));
        chunk[i] = ceil_div(length, pieces);
        bytes *= static_cast<Count>(chunk[i]);
    }
    chunk[0] = std::max<Count>(room / bytes, 1);
    return chunk;
}

}  // namespace

Handle make_space(const std::vector<Count>& shape, std::string_view attempt) {
    if (shape.empty()) return {H5Screate(H5S_SCALAR), attempt};
    std::vector<hsize_t> now(shape.begin(), shape.end());
    std::vector<hsize_t> most = now;
    if (shape[0] == unknown_length) {
        now[0] = 0;
        most[0] = H5S_UNLIMITED;
    }
    return {H5Screate_simple(static_cast<int>(now.size()), now.data(), most.data()), attempt};
}

Selection::Selection(hid_t dataset, const Box& box, std::string_view attempt)
    : in_file(H5Dget_space(dataset), attempt) {
    std::vector<hsize_t> first;
    std::vector<Count> shape;
    for (const Range range : box) {
        first.push_back(range.first);
        shape.push_back(range.count);
    }
    in_memory = make_space(shape, attempt);
    if (box.empty()) return;
    const std::vector<hsize_t> count(shape.begin(), shape.end());
    check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr), attempt);
}

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
    std::vector<const char*> pointers(texts.size());
    std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
    return pointers;
}

DatasetWriter::DatasetWriter(const Output& output, hid_t parent, const std::string& name, hid_t type,
                             std::vector<Count> shape, Count chunk_room)
    : output_(&output),
      name_(fmt::format("{}: dataset '{}'", output.attempt(), name)),
      array_{0, std::move(shape), static_cast<Count>(H5Tget_size(type))} {
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), name_);
    // HDF5 insists on filling a dataset of text.
    if (check(H5Tis_variable_str(type), name_) == 0) check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), name_);
    check(H5Pset_obj_track_times(creation, false), name_);
    if (grows()) {
        const std::vector<hsize_t> chunk = chunk_shape(array_, chunk_room);
        check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()), name_);
    } else {
        check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), name_);
        if (output.is_live()) {
            // If the process dies before the values come, they must read as missing. All ones is NaN, or -1.
            const std::vector<std::byte> missing(array_.element_bytes, std::byte{0xFF});
            check(H5Pset_fill_value(creation, type, missing.data()), name_);
            check(H5Pset_fill_time(creation, H5D_FILL_TIME_ALLOC), name_);
        }
        rows_ = array_.shape.empty() ? 1 : array_.shape[0];
    }
    const Handle space = make_space(array_.shape, name_);
    dataset_ = Handle(H5Dcreate2(parent, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT), name_);
    if (check(H5Sget_simple_extent_npoints(space), name_) > 0) {
        array_.offset = check(static_cast<Count>(H5Dget_offset(dataset_)), name_);
    }
    output.throw_if_failed();
}

void DatasetWriter::write(const Box& box, std::span<const std::byte> values) {
    check_box(array_.shape, box, array_.element_bytes, std::ssize(values), name_);
    if (values.empty()) return;
    if (grows()) {
        append(box, values);
    } else {
        array_.write(output_->file(), box, values);
    }
    written_ += box_size(box);
}

void DatasetWriter::append(const Box& box, std::span<const std::byte> values) {
    quiet();
    output_->throw_if_failed();
    if (box[0].end() > rows_) {
        rows_ = box[0].end();
        std::vector<hsize_t> extent(array_.shape.begin(), array_.shape.end());
        extent[0] = rows_;
        check(H5Dset_extent(dataset_, extent.data()), name_);
    }
    const Selection selection(dataset_, box, name_);
    const Handle type(H5Dget_type(dataset_), name_);
    check(H5Dwrite(dataset_, type, selection.in_memory, selection.in_file, H5P_DEFAULT, values.data()), name_);
    output_->throw_if_failed();
}

void DatasetWriter::check_filled() const {
    Count size = rows_;
    for (std::size_t i = 1; i < array_.shape.size(); ++i) size *= array_.shape[i];
    if (written_ < size) fail("{} was given only {} of its {} values", name_, written_, size);
}

void DatasetWriter::set_attributes(const Attributes& attributes) const {
    if (!attributes.empty()) write_attributes(dataset_, attributes, name_);
}

void label_dimensions(hid_t dataset, const std::vector<std::string>& labels, std::string_view attempt) {
    if (labels.empty()) return;
    const Handle type = text_type(attempt);
    const Handle space = make_space({std::ssize(labels)}, attempt);
    const Handle attribute(H5Acreate2(dataset, "DIMENSION_LABELS", type, space, H5P_DEFAULT, H5P_DEFAULT), attempt);
    check(H5Awrite(attribute, type, c_strings(labels).data()), attempt);
}

}  // namespace skymill::hdf5
