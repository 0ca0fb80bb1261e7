#include "io/read/hdf5/dataset.h"

#include <array>

#include "core/error.h"
#include "core/text.h"
#include "io/read/limits.h"

namespace skymill {
namespace {

using hdf5::check;
using hdf5::Handle;

constexpr int deepest_virtual = 2;

/// Throws Error if the product of `lengths` and `factor` is above `limit`.
std::vector<Count> bounded_shape(const std::vector<hsize_t>& lengths, Count factor, Count limit,
                                 const std::string& complaint) {
    auto size = static_cast<double>(factor);
    for (const hsize_t length : lengths) size *= static_cast<double>(std::max<hsize_t>(length, 1));
    if (size > static_cast<double>(limit)) throw Error(complaint);
    return {lengths.begin(), lengths.end()};
}

template <typename Get>
std::string virtual_name(Get get, hid_t creation, std::size_t index, std::string_view attempt) {
    std::string name(check(get(creation, index, nullptr, 0), attempt), '\0');
    check(get(creation, index, name.data(), name.size() + 1), attempt);
    return name;
}

}  // namespace

Dataset::Dataset(const Hdf5Input& input, const std::string& path, int depth)
    : place_(input.name() + ": " + path),
      attempt_(fmt::format("{}: cannot read {}", input.name(), path)),
      dataset_(input.open(path)) {
    if (H5Iget_type(dataset_) != H5I_DATASET) fail("{} is not a dataset", place_);
    const std::string holder = file_holding(dataset_, attempt_);
    if (holder != input.name()) files_.push_back(holder);
    const Handle creation(H5Dget_create_plist(dataset_), attempt_);
    const H5D_layout_t layout = check(H5Pget_layout(creation), attempt_);
    // Asking for the shape of a virtual dataset can open its sources, so they are vetted first.
    if (layout == H5D_VIRTUAL) check_virtual_sources(creation, holder, input, depth);
    find_shape();
    type_ = StoredType(Handle(H5Dget_type(dataset_), attempt_), place_);
    file_sizes_[holder] = File::open(holder).size();

    if (layout == H5D_CHUNKED) {
        find_chunks(creation, holder);
    } else if (check(H5Pget_external_count(creation), attempt_) > 0) {
        find_external(creation, holder, input);
    } else if (layout == H5D_CONTIGUOUS) {
        unwritten_ = H5Dget_storage_size(dataset_) == 0;
        if (unwritten_) return;
        const haddr_t offset = H5Dget_offset(dataset_);
        if (offset > static_cast<haddr_t>(file_sizes_.at(holder))) {
            fail("{} lies beyond the end of the file, which is damaged", place_);
        }
        extents_.push_back({File::open(holder), {static_cast<Count>(offset), unknown_length}});
    }
}

void Dataset::find_shape() {
    const Handle space(H5Dget_space(dataset_), attempt_);
    std::vector<hsize_t> lengths(check(H5Sget_simple_extent_ndims(space), attempt_));
    if (lengths.empty() || lengths.size() > 4) fail("{} has {} dimensions, not 1 to 4", place_, lengths.size());
    check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr), attempt_);
    shape_ = bounded_shape(lengths, 1, limits::samples,
                           fmt::format("{} claims more than the limit of {} samples", place_, limits::samples));
    declared_length_ = shape_[0];
}

void Dataset::find_chunks(hid_t creation, const std::string& holder) {
    std::vector<hsize_t> lengths(shape_.size());
    const int rank = check(H5Pget_chunk(creation, static_cast<int>(lengths.size()), lengths.data()), attempt_);
    if (rank != std::ssize(shape_) || std::ranges::count(lengths, 0) > 0) fail("{} has a damaged chunk shape", place_);
    chunk_shape_ = bounded_shape(lengths, type_.bytes(), limits::chunk_bytes,
                                 fmt::format("{} has chunks past the limit of {}; rewrite it with h5repack -l CHUNK",
                                             place_, format_bytes(limits::chunk_bytes)));

    for (int index = 0; index < check(H5Pget_nfilters(creation), attempt_); ++index) {
        ChunkFilter filter{0, std::vector<unsigned>(8)};
        std::size_t count = filter.parameters.size();
        unsigned flags = 0;
        filter.id = check(
            H5Pget_filter2(creation, index, &flags, &count, filter.parameters.data(), 0, nullptr, nullptr), attempt_);
        filters_.push_back(std::move(filter));
    }
    unsigned options = 0;
    check(H5Pget_chunk_opts(creation, &options), attempt_);
    decodable_ = options == 0 && can_decode(filters_);
    for (const ChunkFilter& filter : filters_) {
        if (decodable_ || H5Zfilter_avail(filter.id) > 0) continue;
        fail("{} needs the HDF5 filter {}; install its plugin, and name the folder in HDF5_PLUGIN_PATH", place_,
             filter.id);
    }
    index_.emplace(dataset_, file_.emplace(File::open(holder)), attempt_);
}

void Dataset::find_external(hid_t creation, const std::string& holder, const Hdf5Input& input) {
    // The library would look for the files in the working folder, and read zeros beyond their ends. So they are read
    // here, and the shape is cut to what exists.
    external_ = true;
    const int segments = check(H5Pget_external_count(creation), attempt_);
    Count present = 0;
    bool whole = true;
    for (int index = 0; index < segments; ++index) {
        std::array<char, 4097> name{};
        off_t offset = 0;
        hsize_t size = 0;
        check(H5Pget_external(creation, index, name.size() - 1, name.data(), &offset, &size), attempt_);
        if (offset < 0) fail("{} has a negative offset into its external file; it is damaged", place_);
        files_.push_back(input.resolve(holder, name.data()));
        File file = File::open(files_.back());
        const hsize_t available = std::max<Count>(file.size() - offset, 0);
        if (!whole) continue;
        extents_.push_back({std::move(file), {offset, static_cast<Count>(std::min(available, size))}});
        present += extents_.back().bytes.count;
        whole = available >= size;
    }
    Count row_bytes = type_.bytes();
    for (std::size_t axis = 1; axis < shape_.size(); ++axis) row_bytes *= shape_[axis];
    if (row_bytes > 0) shape_[0] = std::min(shape_[0], present / row_bytes);
}

void Dataset::check_claim(Count bytes, double spare) const {
    Count stored = 0;
    for (const auto& [path, size] : file_sizes_) stored += size;
    if (external_ || static_cast<double>(bytes) <= limits::compression * static_cast<double>(stored) + spare) return;
    fail("{} claims {} or more in a file of {}; it is damaged, or was never written", place_, format_bytes(bytes),
         format_bytes(stored));
}

bool Dataset::is_complete() const {
    if (!index_) return !unwritten_;
    hsize_t written = 0;
    check(H5Dget_num_chunks(dataset_, Handle(H5Dget_space(dataset_), attempt_), &written), attempt_);
    hsize_t chunks = 1;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) chunks *= ceil_div(shape_[axis], chunk_shape_[axis]);
    return written >= chunks;
}

void Dataset::check_virtual_sources(hid_t creation, const std::string& holder, const Hdf5Input& input, int depth) {
    if (depth >= deepest_virtual) fail("{} is a virtual dataset nested too deeply", place_);
    std::size_t mappings = 0;
    check(H5Pget_virtual_count(creation, &mappings), attempt_);
    double mapped = 0;
    for (std::size_t index = 0; index < mappings; ++index) {
        const std::string name = virtual_name(H5Pget_virtual_filename, creation, index, attempt_);
        const std::string path = virtual_name(H5Pget_virtual_dsetname, creation, index, attempt_);
        if ((name + path).find('%') != std::string::npos) {
            fail("{} is a virtual dataset whose sources are a pattern; copy it to a plain one with h5repack", place_);
        }
        const Dataset source(Hdf5Input(name == "." ? holder : input.resolve(holder, name), input), path, depth + 1);
        if (source.external_) {
            fail("{} is a virtual dataset whose source {} is in external storage; read {} itself", place_, path, name);
        }
        if (!source.is_complete()) {
            fail("{} is a virtual dataset whose source {} in {} is incomplete", place_, path, name);
        }
        files_.insert(files_.end(), source.files_.begin(), source.files_.end());
        file_sizes_.insert(source.file_sizes_.begin(), source.file_sizes_.end());
        const Handle selection(H5Pget_virtual_vspace(creation, index), attempt_);
        mapped += static_cast<double>(check(H5Sget_select_npoints(selection), attempt_));
    }
    const Handle space(H5Dget_space(dataset_), attempt_);
    if (mapped < static_cast<double>(check(H5Sget_simple_extent_npoints(space), attempt_))) {
        fail("{} is a virtual dataset with parts that have no source; read its sources with --join instead", place_);
    }
}

}  // namespace skymill
