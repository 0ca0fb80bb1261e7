#include <array>
#include <cstring>
#include <filesystem>

#include "io/read/hdf5/filters.h"
#include "io/read/hdf5/shuffle.h"
#include "io/read/hdf5_files.h"

namespace skymill::test {
namespace {

using hdf5::Handle;

void make_bitshuffled(const std::string& path, const std::function<void(std::string&)>& spoil) {
    const Hdf5Maker maker(path);
    make_filterbank(maker, H5T_IEEE_F32LE, chunked({10, 3, 21}, "b"), 0);
    const Handle data(H5Dopen2(maker.file(), "data", H5P_DEFAULT), path);
    for (Count row = 0; row < 50; row += 10) {
        // The filter is optional, so a chunk may be stored without it.
        const bool plain = row == 40;
        std::string chunk = plain ? floats(row * 63, 630) : bitshuffled(floats(row * 63, 630), 4, 136);
        if (row == 20) spoil(chunk);
        const std::array<hsize_t, 3> corner{static_cast<hsize_t>(row), 0, 0};
        ok(H5Dwrite_chunk(data, H5P_DEFAULT, plain ? 1 : 0, corner.data(), chunk.size(), chunk.data()));
    }
}

TEST_CASE("filterbank HDF5 is read in every number type and byte order") {
    const TemporaryFolder folder;
    for (const hid_t type : {H5T_STD_U8LE, H5T_STD_I8LE, H5T_STD_I16BE, H5T_STD_U16LE, H5T_STD_I32BE, H5T_STD_I64BE,
                             H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64BE}) {
        for (const Layout& layout : {Layout(), chunked({16, 2, 8}, "sg")}) {
            make_filterbank(Hdf5Maker(folder / "a.h5"), type, layout);
            check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, filterbank_value);
        }
    }
    const RecordingInfo info = open_recording(folder / "a.h5")->info();
    CHECK(info.chunk_rows == 16);
    CHECK(info.axes[time_axis].at(4) == 2);
    CHECK(info.axes[channel_axis].at(4) == 101);
    CHECK(info.observation.declination_degrees == -0.5);
}

TEST_CASE("bit fields are unsigned numbers, and pairs are complex") {
    const TemporaryFolder folder;
    {
        const Hdf5Maker maker(folder / "a.h5");
        const std::array<std::uint16_t, 4> codes{1, 2, 40000, 4};
        ok(H5Dwrite(maker.add("bits", H5T_STD_B16BE, {4}), H5T_NATIVE_B16, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                    codes.data()));
        const Handle pair(H5Tcreate(H5T_COMPOUND, 4), "pair");
        ok(H5Tinsert(pair, "r", 0, H5T_STD_U16LE));
        ok(H5Tinsert(pair, "i", 2, H5T_STD_U16LE));
        ok(H5Dwrite(maker.add("pairs", pair, {2}), pair, H5S_ALL, H5S_ALL, H5P_DEFAULT, codes.data()));
        maker.add("words", H5T_C_S1, {2});
    }
    for (const std::string& name : std::vector<std::string>{"bits", "pairs"}) {
        const auto reader = open_recording(folder / "a.h5", {{"dataset", name}});
        CHECK(reader->info().samples.complex == (name == "pairs"));
        CHECK(values_of(*reader, whole(*reader)) == std::vector<double>{1, 2, 40000, 4});
    }
    CHECK_CONTAINS(refusal(folder / "a.h5", {{"dataset", "words"}}), "neither real nor complex");
    CHECK_CONTAINS(refusal(folder / "a.h5", {{"dataset", "pair"}}), "did you mean '/pairs'");
    CHECK_CONTAINS(refusal(folder / "a.h5"), "input.dataset");
}

TEST_CASE("every chain of filters is undone, under every kind of chunk index") {
    const TemporaryFolder folder;
    for (const std::string& filters : std::vector<std::string>{"", "g", "s", "f", "sgf", "fsg", "gs", "o"}) {
        for (const int variant : {0, 1, 2}) {
            CAPTURE(filters);
            CAPTURE(variant);
            make_filterbank(Hdf5Maker(folder / "a.h5", variant == 1, variant == 2 ? 1024 : 0), H5T_STD_I16LE,
                            chunked({4, 1, 5}, filters), 40);
            check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, [](Count t, Count b, Count p, Count c) {
                return t < 40 ? filterbank_value(t, b, p, c) : missing;
            });
        }
    }
    make_filterbank(Hdf5Maker(folder / "a.h5", false, 512), H5T_STD_I16LE, {});
    check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, filterbank_value);
}

TEST_CASE("a dataset that was never written is missing, not zero") {
    const TemporaryFolder folder;
    for (const Layout& layout : {Layout(), chunked({16, 2, 8})}) {
        make_filterbank(Hdf5Maker(folder / "a.h5"), H5T_IEEE_F32LE, layout, 0);
        check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21},
                        [](Count, Count, Count, Count) { return missing; });
    }
}

TEST_CASE("any dataset is read with its axes in any order") {
    const TemporaryFolder folder;
    for (const Layout& layout : {Layout(), chunked({2, 5, 2, 1}, "g"), chunked({6, 17, 2, 3}, "o")}) {
        fill(Hdf5Maker(folder / "a.h5").add("group/cube", H5T_STD_I32LE, {6, 17, 2, 3}, layout), stored_value);
        const auto reader = open_recording(folder / "a.h5", {{"dataset", "group/cube"},
                                                             {"axes", "channel, time,pol,beam"},
                                                             {"tsamp", "2 ms"},
                                                             {"fch1", "1.4 GHz"},
                                                             {"foff", "-500 kHz"},
                                                             {"tstart", "59000.5"}});
        check_recording(*reader, {17, 3, 2, 6}, [](Count t, Count b, Count p, Count c) {
            return stored_value(((c * 17 + t) * 2 + p) * 3 + b);
        });
        CHECK(reader->info().axes[time_axis].step == 0.002);
        CHECK(reader->info().axes[channel_axis].at(2) == 1399);
        CHECK(reader->info().observation.mjd_at(0) == 59000.5);
    }
    CHECK_CONTAINS(refusal(folder / "a.h5"), "6 x 17 x 2 x 3; name its dimensions");
    CHECK_CONTAINS(refusal(folder / "a.h5", {{"axes", "time,channel"}}), "4 dimensions, not 2");
}

TEST_CASE("bitshuffled chunks are read with no plugin, and damaged ones are errors") {
    const TemporaryFolder folder;
    make_bitshuffled(folder / "a.h5", [](std::string&) {});
    check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, filterbank_value);
    for (const std::size_t at : {0, 7, 11, 12, 15}) {
        make_bitshuffled(folder / "a.h5", [&](std::string& chunk) { chunk[at] ^= 0x44; });
        CHECK_CONTAINS(refusal(folder / "a.h5"), "the chunk at [20, 0, 0] is damaged");
    }
    make_bitshuffled(folder / "a.h5", [](std::string& chunk) { chunk.pop_back(); });
    CHECK_CONTAINS(refusal(folder / "a.h5"), "end early");
}

TEST_CASE("bitshuffle is undone for any element size, block and length") {
    for (const Count width : {1, 2, 3, 4, 8}) {
        for (const Count count : {1, 8, 135, 1031}) {
            for (const bool lz4 : {true, false}) {
                const std::string original = packed(count * width, 8, [](Count i) { return scrambled(i, 256); });
                const std::string stored = bitshuffled(original, width, 264, lz4);
                std::string decoded(original.size(), '\0');
                decode_bitshuffle({width, 264, lz4}, std::as_bytes(std::span(stored)),
                                  std::as_writable_bytes(std::span(decoded)), {0, count * width});
                CHECK(decoded == original);
            }
        }
    }
}

TEST_CASE("LZF is undone, and damage to it is an error") {
    const auto expanded = [](const std::string& stored, std::size_t size) {
        std::string decoded(size, '\0');
        const std::string error = error_of([&] {
            decode_chunk({{ChunkFilter::lzf}}, 0, std::as_bytes(std::span(stored)),
                         std::as_writable_bytes(std::span(decoded)), {});
        });
        return error.empty() ? decoded : error;
    };
    CHECK(expanded("\2xyz\x20\2\xE0\1\1", 16) == "xyzxyzyzyzyzyzyz");
    CHECK_CONTAINS(expanded("\2xy", 3), "end early");
    CHECK_CONTAINS(expanded("\2xyz\x20\3", 6), "do not decompress");
    CHECK_CONTAINS(expanded("\2xyz\x20\2", 5), "do not decompress");
    CHECK_CONTAINS(expanded("\2xyz\x20\2", 3), "too long");
}

TEST_CASE("the bitshuffle project's own vectors decode" * doctest::skip(no_recordings())) {
    const std::string path = recording("other_hdf5/bitshuffle_regression_0.1.3.h5");
    const Handle file = hdf5::open_for_reading(path, path);
    for (const unsigned width : {1, 2, 3, 4, 6, 8, 10}) {
        const std::string name = "a" + std::to_string(width) + "_a";
        const Handle original(H5Dopen2(file, ("original/" + name).c_str(), H5P_DEFAULT), name);
        const Handle compressed(H5Dopen2(file, ("compressed/" + name).c_str(), H5P_DEFAULT), name);
        std::vector<std::byte> expected(H5Dget_storage_size(original));
        std::vector<std::byte> stored(H5Dget_storage_size(compressed));
        ok(H5Dread(original, Handle(H5Dget_type(original), name), H5S_ALL, H5S_ALL, H5P_DEFAULT, expected.data()));
        const hsize_t corner = 0;
        const unsigned skipped = hdf5::read_raw_chunk(compressed, &corner, stored, name);
        std::vector<std::byte> decoded(expected.size());
        decode_chunk({{ChunkFilter::bitshuffle, {0, 1, width, 64, 2}}}, skipped, stored, decoded,
                     {0, std::ssize(decoded)});
        CHECK(decoded == expected);
    }
}

TEST_CASE("damaged HDF5 files are refused") {
    const TemporaryFolder folder;
    const auto spoiled = [&](const std::string& filters, const std::function<void(std::string&)>& spoil) {
        make_filterbank(Hdf5Maker(folder / "a.h5"), H5T_IEEE_F64LE, chunked({50, 3, 21}, filters));
        std::string bytes = read_text_file(folder / "a.h5");
        spoil(bytes);
        return refusal(save(folder, "a.h5", bytes));
    };
    const auto flip = [](std::string& bytes) {
        // The chunk's address follows the node's prefix and one key.
        Count address = 0;
        std::memcpy(&address, &bytes[bytes.find("TREE\1") + 24 + 40], sizeof address);
        bytes[address + 100] ^= 1;
    };
    CHECK_CONTAINS(spoiled("f", flip), "checksum");
    CHECK_CONTAINS(spoiled("g", flip), "gzip");
    CHECK_CONTAINS(spoiled("", [](std::string& bytes) { bytes.resize(bytes.size() / 2); }), "truncated");
    CHECK_CONTAINS(spoiled("", [](std::string& bytes) { bytes[bytes.find("TREE\1")] = 'X'; }),
                   "chunk index is damaged");
}

TEST_CASE("damage that crashes the HDF5 library is only an error") {
    const TemporaryFolder folder;
    make_filterbank(Hdf5Maker(folder / "a.h5"), H5T_IEEE_F32LE, {});
    const std::string sound = read_text_file(folder / "a.h5");
    // The text of CLASS is found by its length, the address of a heap and an index into that.
    const std::size_t heap = sound.find("GCOL");
    const std::size_t reference = sound.find(bytes_of(std::int32_t{10}) + bytes_of(heap));
    REQUIRE(reference != std::string::npos);
    for (const std::size_t at : {reference + 3, reference + 15}) {
        std::string bytes = sound;
        bytes[at] = '\x7F';
        const ProgramRun run = run_skymill({"info", save(folder, "a.h5", bytes)});
        CHECK(run.status == 1);
        CHECK_CONTAINS(run.err, "error: " + folder / "a.h5");
        CHECK(std::ranges::count(run.err, '\n') == 1);
    }
}

TEST_CASE("huge chunks and unknown filters are refused on opening") {
    const TemporaryFolder folder;
    Hdf5Maker(folder / "a.h5").add("x", H5T_IEEE_F32LE, {1 << 29}, chunked({1 << 28}, "g"));
    CHECK_CONTAINS(refusal(folder / "a.h5"), "limit of 512 MiB");
    Hdf5Maker(folder / "a.h5").add("x", H5T_IEEE_F32LE, {8}, [](hid_t creation) {
        chunked({4})(creation);
        ok(H5Pset_filter(creation, 399, H5Z_FLAG_OPTIONAL, 0, nullptr));
    });
    CHECK_CONTAINS(refusal(folder / "a.h5"), "filter 399");
    for (const Layout& layout : {Layout(), chunked({4})}) {
        Hdf5Maker(folder / "a.h5").add("x", H5T_IEEE_F32LE, {hsize_t{1} << 45}, layout);
        CHECK_CONTAINS(refusal(folder / "a.h5"), "claims 128 TiB");
    }
    Hdf5Maker(folder / "a.h5").add("x", H5T_IEEE_F32LE, {2, 1 << 30}, chunked({1, 1024}));
    CHECK_CONTAINS(refusal(folder / "a.h5", {{"axes", "time,channel"}}), "claims 4.0 GiB");
}

TEST_CASE("an HDF5 file that shrinks while being read is an error, however it is stored") {
    const TemporaryFolder folder;
    for (const bool newest : {false, true}) {
        for (const hid_t type : {H5T_STD_I32LE, H5T_STD_I64LE}) {
            for (const Layout& layout : {Layout(), chunked({25, 3, 21}), chunked({25, 3, 21}, "g")}) {
                make_filterbank(Hdf5Maker(folder / "a.h5", newest), type, layout);
                const auto reader = open_recording(folder / "a.h5");
                std::filesystem::resize_file(folder / "a.h5", std::filesystem::file_size(folder / "a.h5") * 2 / 3);
                CHECK_CONTAINS(error_of([&] { values_of(*reader, whole(*reader)); }), "shrank");
            }
        }
    }
}

}  // namespace
}  // namespace skymill::test
