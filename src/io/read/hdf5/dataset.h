#pragma once

#include <optional>

#include "core/box.h"
#include "core/file.h"
#include "core/recording_info.h"
#include "io/read/hdf5/chunk_index.h"
#include "io/read/hdf5/filters.h"
#include "io/read/hdf5/input_file.h"
#include "io/read/hdf5/stored_type.h"

namespace skymill {

/// An HDF5 dataset of samples. The library runs one call at a time, so wherever the layout and the filters allow, the
/// bytes are fetched and decoded without it.
class Dataset {
public:
    Dataset(const Hdf5Input& input, const std::string& path) : Dataset(input, path, 0) {}

    /// What is really there: where an external file is short, the first length is less than `declared_length`.
    const std::vector<Count>& shape() const { return shape_; }
    Count declared_length() const { return declared_length_; }
    /// Empty unless it is stored in chunks.
    const std::vector<Count>& chunk_shape() const { return chunk_shape_; }
    const SampleFormat& samples() const { return type_.samples(); }
    /// Other than the recording itself.
    const std::vector<std::string>& files() const { return files_; }

    /// Throws Error if `bytes` of it, less `spare`, are more than its files could hold however they are compressed.
    void check_claim(Count bytes, double spare) const;

    /// Writes `box` to `into` with `strides`, which must make a dense array in some order of the dimensions. Returns
    /// the parts that were never written. Safe from several threads at once.
    std::vector<Box> read(const Box& box, const std::vector<Count>& strides, std::byte* into) const;

private:
    /// Where the stored elements of a box go.
    struct Target {
        const Box& box;
        const std::vector<Count>& strides;
        std::byte* into;
    };

    struct Extent {
        File file;
        Range bytes;
    };

    Dataset(const Hdf5Input& input, const std::string& path, int depth);

    void find_shape();
    void find_chunks(hid_t creation, const std::string& holder);
    void find_external(hid_t creation, const std::string& holder, const Hdf5Input& input);
    bool is_complete() const;
    void check_virtual_sources(hid_t creation, const std::string& holder, const Hdf5Input& input, int depth);

    std::vector<Box> read_stored(const Target& target) const;
    void read_extents(Count offset, std::span<std::byte> into) const;
    std::vector<Box> read_chunks(const Target& target) const;
    /// False if the chunk was never written.
    bool read_chunk(const Box& chunk, const Box& part, const Target& target, ChunkIndex::Path& path) const;
    void read_through_library(const Box& part, const Target& target) const;
    /// The library reads zeros beyond the end of a file, without complaint.
    void check_not_shrunk() const;

    /// "a.h5: /data"
    std::string place_;
    std::string attempt_;
    hdf5::Handle dataset_;
    std::vector<Count> shape_;
    Count declared_length_ = 0;
    std::vector<std::string> files_;
    /// Of each HDF5 file that holds samples, when it was opened.
    std::map<std::string, Count> file_sizes_;

    StoredType type_;

    bool unwritten_ = false;
    /// The bytes of the array, end to end; none where it is in chunks, or only the library can read it.
    std::vector<Extent> extents_;
    bool external_ = false;

    std::optional<File> file_;
    std::vector<Count> chunk_shape_;
    std::vector<ChunkFilter> filters_;
    bool decodable_ = false;
    std::optional<ChunkIndex> index_;
};

}  // namespace skymill
