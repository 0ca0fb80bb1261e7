#include <sys/file.h>

#include <array>
#include <filesystem>

#include "io/read/hdf5_files.h"

namespace skymill::test {
namespace {

hdf5::Handle half_type(H5T_order_t order) {
    hdf5::Handle type(H5Tcopy(H5T_IEEE_F32LE), "half");
    ok(H5Tset_fields(type, 15, 10, 5, 0, 10));
    ok(H5Tset_size(type, 2));
    ok(H5Tset_ebias(type, 15));
    ok(H5Tset_order(type, order));
    return type;
}

/// LZF that is all literal runs.
std::string as_lzf(const std::string& bytes) {
    std::string stored;
    for (std::size_t at = 0; at < bytes.size(); at += 32) {
        const std::string run = bytes.substr(at, 32);
        stored += static_cast<char>(run.size() - 1) + run;
    }
    return stored;
}

TEST_CASE("every number type is read under LZF and from external storage, with no plugin") {
    const TemporaryFolder folder;
    const hdf5::Handle little_half = half_type(H5T_ORDER_LE);
    const hdf5::Handle big_half = half_type(H5T_ORDER_BE);
    const hdf5::Handle three_bytes(H5Tcopy(H5T_STD_I32BE), "int24");
    ok(H5Tset_size(three_bytes, 3));
    constexpr Count count = Count{50} * 3 * 21;
    for (const hid_t type :
         std::array<hid_t, 6>{little_half, big_half, three_bytes, H5T_STD_I64BE, H5T_STD_U64LE, H5T_NATIVE_LDOUBLE}) {
        const double least = H5Tequal(type, H5T_STD_U64LE) > 0 ? 0 : -60;
        std::string bytes;
        for (Count i = 0; i < count; ++i) bytes += bytes_of(stored_value(i) + least);
        bytes.resize(count * 16);
        ok(H5Tconvert(H5T_NATIVE_DOUBLE, type, count, bytes.data(), nullptr, H5P_DEFAULT));
        bytes.resize(count * H5Tget_size(type));
        const auto truth = [&](Count t, Count b, Count p, Count c) { return filterbank_value(t, b, p, c) + least; };
        {
            const Hdf5Maker maker(folder / "a.h5");
            make_filterbank(maker, type, chunked({50, 3, 21}, "l"), 0);
            const std::array<hsize_t, 3> corner{};
            const std::string chunk = as_lzf(bytes);
            ok(H5Dwrite_chunk(hdf5::Handle(H5Dopen2(maker.file(), "data", H5P_DEFAULT), "data"), H5P_DEFAULT, 0,
                              corner.data(), chunk.size(), chunk.data()));
        }
        check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, truth);
        make_filterbank(Hdf5Maker(folder / "a.h5"), type, external("a.raw"), 0);
        save(folder, "a.raw", bytes);
        check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, truth);
    }
}

TEST_CASE("a complex pair is read in either order, with padding, and of any number type") {
    const TemporaryFolder folder;
    {
        const Hdf5Maker maker(folder / "a.h5");
        const hdf5::Handle pair(H5Tcreate(H5T_COMPOUND, 6), "pair");
        ok(H5Tinsert(pair, "imag", 0, half_type(H5T_ORDER_LE)));
        ok(H5Tinsert(pair, "real", 4, half_type(H5T_ORDER_LE)));
        const std::array<std::uint16_t, 6> halves{0x4000, 0, 0x3C00, 0xC400, 0, 0x4200};
        ok(H5Dwrite(maker.add("x", pair, {2}), pair, H5S_ALL, H5S_ALL, H5P_DEFAULT, halves.data()));
    }
    const auto reader = open_recording(folder / "a.h5");
    CHECK(values_of(*reader, whole(*reader)) == std::vector<double>{1, 2, 3, -4});
}

TEST_CASE("what a filterbank's /mask flags is missing, and an empty mask costs nothing") {
    const TemporaryFolder folder;
    const auto make = [&](hid_t type, const std::vector<hsize_t>& shape, hsize_t rows) {
        const Hdf5Maker maker(folder / "a.h5");
        make_filterbank(maker, type, {});
        const hdf5::Handle mask = maker.add("mask", H5T_STD_U8LE, shape, chunked({10, 1, 7}, "g"));
        if (rows > 0)
            fill(
                mask, [](Count i) { return i % 5 == 0 ? 3 : 0; }, rows);
    };
    for (const hid_t type : {H5T_STD_U8LE, H5T_STD_I32BE, H5T_IEEE_F32LE, H5T_IEEE_F64LE}) {
        make(type, {50, 3, 21}, 30);
        check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, [](Count t, Count b, Count p, Count c) {
            return t < 30 && ((t * 3 + b) * 21 + c) % 5 == 0 ? missing : filterbank_value(t, b, p, c);
        });
    }
    make(H5T_STD_U8LE, {50, 3, 21}, 0);
    CHECK(open_recording(folder / "a.h5")->info().samples.type == SampleType::uint8);
    make(H5T_STD_U8LE, {50, 1, 21}, 30);
    CHECK_CONTAINS(refusal(folder / "a.h5"), "/mask is not one number for each sample");
}

TEST_CASE("where locks fail, a recording is read and a result is known; where they work, a writer's lock is heeded") {
    const TemporaryFolder folder;
    make_filterbank(Hdf5Maker(folder / "a.h5", true), H5T_IEEE_F32LE, {});
    for (int attempt = 0; attempt < 2; ++attempt) {
        const ProgramRun run = run_shell(on_cluster("CLUSTER_LOCKS=none") + " \"$SKYMILL\" run quicklook " +
                                         shell_word(folder.path()) + " -o " + shell_word(folder.path()));
        INFO(run.err);
        CHECK(run.status == 0);
        CHECK(std::filesystem::exists(folder / "a.quicklook.h5"));
    }
    const File writer = File::open(folder / "a.h5");
    REQUIRE(flock(writer.descriptor(), LOCK_EX) == 0);
    CHECK_CONTAINS(refusal(folder / "a.h5"), "still writing");
}

}  // namespace
}  // namespace skymill::test
