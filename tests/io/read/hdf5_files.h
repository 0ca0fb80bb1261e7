#pragma once

#include "io/hdf5.h"
#include "io/read/reading.h"

namespace skymill::test {

/// Called with a dataset's creation list.
using Layout = std::function<void(hid_t)>;

/// An HDF5 file being made for a test.
class Hdf5Maker {
public:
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

/// One letter for each filter: shuffle, gzip, fletcher32, scale-offset, LZF, or "b" for bitshuffle with LZ4.
Layout chunked(const std::vector<hsize_t>& shape, const std::string& filters = "");
Layout external(const std::string& name);

double stored_value(Count index);
/// The bytes of `count` stored values.
std::string floats(Count first, Count count);
/// 50 x 3 beams x 21 channels, of which `rows` are written.
void make_filterbank(const Hdf5Maker& maker, hid_t type, const Layout& layout, hsize_t rows = 50);
double filterbank_value(Count t, Count b, Count pol, Count c);

/// The bitshuffle filter, with or without LZ4, written bit by bit from its description.
std::string bitshuffled(const std::string& bytes, Count element_bytes, Count block_elements, bool lz4 = true);

}  // namespace skymill::test
