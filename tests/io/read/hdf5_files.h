#pragma once

#include "io/hdf5.h"
#include "io/read/reading.h"

namespace skymill::test {

/// An HDF5 file being made for a test.
class Hdf5Maker {
public:
    /// Called with the dataset's creation list.
    using Layout = std::function<void(hid_t)>;

    /// `newest` takes the library's latest structures, and with them other kinds of chunk index.
    explicit Hdf5Maker(const std::string& path, bool newest = false, hsize_t user_block = 0);

    hid_t file() const { return file_; }
    /// Makes any groups on the way.
    hdf5::Handle add(const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                     const Layout& layout = {}) const;
    void annotate(const std::string& object, const Attributes& attributes) const;
    void annotate(const std::string& object, const std::string& name, const std::vector<double>& numbers) const;

private:
    hdf5::Handle file_;
};

/// Writes `value(index)` to the first `rows` of the dataset, or to all of it.
void fill(hid_t dataset, const std::function<double(Count)>& value, hsize_t rows = 0);
void ok(herr_t status);

/// The bitshuffle filter, with or without LZ4, written bit by bit from its description.
std::string bitshuffled(const std::string& bytes, Count element_bytes, Count block_elements, bool lz4 = true);

}  // namespace skymill::test
