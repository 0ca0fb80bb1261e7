#include "io/read/hdf5_files.h"

#include <lz4.h>

#include <array>

namespace skymill::test {

using hdf5::Handle;

void ok(herr_t status) {
    hdf5::check(status, "making a test file");
}

Hdf5Maker::Hdf5Maker(const std::string& path, bool newest, hsize_t user_block) {
    // An installed plugin would rewrite the parameters that the tests give its filter, and hide a need for it.
    ok(H5PLset_loading_state(0));
    const Handle creation(H5Pcreate(H5P_FILE_CREATE), path);
    const Handle access(H5Pcreate(H5P_FILE_ACCESS), path);
    ok(H5Pset_userblock(creation, user_block));
    if (newest) ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    file_ = Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access), path);
}

Handle Hdf5Maker::add(const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                      const Layout& layout) const {
    const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), name);
    const Handle links(H5Pcreate(H5P_LINK_CREATE), name);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), name);
    ok(H5Pset_create_intermediate_group(links, 1));
    if (layout) layout(creation);
    return {H5Dcreate2(file_, name.c_str(), type, space, links, creation, H5P_DEFAULT), name};
}

void Hdf5Maker::annotate(const std::string& object, const Attributes& attributes) const {
    hdf5::write_attributes(Handle(H5Oopen(file_, object.c_str(), H5P_DEFAULT), object), attributes, object);
}

void Hdf5Maker::annotate(const std::string& object, const std::string& name, const std::vector<double>& numbers) const {
    const hsize_t count = numbers.size();
    const Handle space(H5Screate_simple(1, &count, nullptr), name);
    const Handle owner(H5Oopen(file_, object.c_str(), H5P_DEFAULT), object);
    const Handle attribute(H5Acreate2(owner, name.c_str(), H5T_IEEE_F64BE, space, H5P_DEFAULT, H5P_DEFAULT), name);
    ok(H5Awrite(attribute, H5T_NATIVE_DOUBLE, numbers.data()));
}

void fill(hid_t dataset, const std::function<double(Count)>& value, hsize_t rows) {
    const Handle space(H5Dget_space(dataset), "fill");
    std::vector<hsize_t> shape(H5Sget_simple_extent_ndims(space));
    ok(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    if (rows > 0) shape[0] = rows;
    ok(H5Sselect_hyperslab(space, H5S_SELECT_SET, std::vector<hsize_t>(shape.size()).data(), nullptr, shape.data(),
                           nullptr));
    std::vector<double> values(H5Sget_select_npoints(space));
    for (Count i = 0; i < std::ssize(values); ++i) values[i] = value(i);
    const Handle memory(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), "fill");
    ok(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values.data()));
}

std::string bitshuffled(const std::string& bytes, Count element_bytes, Count block_elements, bool lz4) {
    std::string stored =
        lz4 ? big_endian<std::uint64_t>(bytes.size()) + big_endian<std::uint32_t>(block_elements * element_bytes) : "";
    const Count shuffled = std::ssize(bytes) / element_bytes / 8 * 8;
    for (Count first = 0; first < shuffled; first += block_elements) {
        const Count count = std::min(block_elements, shuffled - first);
        const std::string planes = packed(count * element_bytes * 8, 1, [&](Count bit) {
            const Count plane = bit / count;
            return bytes[(first + bit % count) * element_bytes + plane / 8] >> plane % 8;
        });
        const int size = static_cast<int>(planes.size());
        std::string block(LZ4_compressBound(size), '\0');
        block.resize(LZ4_compress_default(planes.data(), block.data(), size, static_cast<int>(block.size())));
        stored += lz4 ? big_endian<std::uint32_t>(block.size()) + block : planes;
    }
    return stored + bytes.substr(shuffled * element_bytes);
}

double stored_value(Count index) {
    return static_cast<double>(scrambled(index, 120));
}

double filterbank_value(Count t, Count b, Count /*pol*/, Count c) {
    return stored_value((t * 3 + b) * 21 + c);
}

void make_filterbank(const Hdf5Maker& maker, hid_t type, const Layout& layout, hsize_t rows) {
    const Handle data = maker.add("data", type, {50, 3, 21}, layout);
    if (rows > 0) fill(data, stored_value, rows);
    maker.annotate("/", {{"CLASS", "FILTERBANK"}});
    maker.annotate("data", {{"nbeams", Count{3}}, {"tsamp", 0.5}, {"fch1", 100.0}, {"foff", 0.25}, {"src_dej", -0.5}});
}

Layout chunked(const std::vector<hsize_t>& shape, const std::string& filters) {
    return [=](hid_t creation) {
        ok(H5Pset_chunk(creation, static_cast<int>(shape.size()), shape.data()));
        for (const char filter : filters) {
            const std::array<unsigned, 5> bitshuffle{0, 3, 4, 0, 2};
            if (filter == 's') ok(H5Pset_shuffle(creation));
            if (filter == 'g') ok(H5Pset_deflate(creation, 1));
            if (filter == 'f') ok(H5Pset_fletcher32(creation));
            if (filter == 'o') ok(H5Pset_scaleoffset(creation, H5Z_SO_INT, 0));
            if (filter == 'l') ok(H5Pset_filter(creation, 32000, H5Z_FLAG_OPTIONAL, 0, nullptr));
            if (filter == 'b') ok(H5Pset_filter(creation, 32008, H5Z_FLAG_OPTIONAL, 5, bitshuffle.data()));
        }
    };
}

Layout external(const std::string& name) {
    return [=](hid_t creation) { ok(H5Pset_external(creation, name.c_str(), 0, H5F_UNLIMITED)); };
}

std::string floats(Count first, Count count) {
    std::string bytes;
    for (Count i = first; i < first + count; ++i) bytes += bytes_of(static_cast<float>(stored_value(i)));
    return bytes;
}

}  // namespace skymill::test
