#include <array>
#include <filesystem>

#include "io/read/hdf5_files.h"

namespace skymill::test {
namespace {

using hdf5::Handle;

TEST_CASE("a short external file gives only what exists, with a warning") {
    const TemporaryFolder folder;
    make_filterbank(Hdf5Maker(folder / "a.h5"), H5T_IEEE_F32LE, external("a.raw"), 0);
    CHECK_CONTAINS(refusal(folder / "a.h5"), "a.raw, which is not there");
    save(folder, "a.raw", floats(0, 20 * 63 + 5));
    const auto reader = open_recording(folder / "a.h5");
    check_recording(*reader, {20, 3, 1, 21}, filterbank_value);
    CHECK_CONTAINS(warnings_of(*reader), "20 of the 50 rows");
    CHECK(reader->info().files == std::vector{folder / "a.h5", folder / "a.raw"});
}

TEST_CASE("external storage in several files is found beside the recording") {
    const TemporaryFolder folder;
    save(folder, "1.raw", floats(0, 100));
    save(folder, "2.raw", floats(100, 50 * 63 - 100));
    const Layout two_files = [](hid_t creation) {
        ok(H5Pset_external(creation, "1.raw", 0, 400));
        external("2.raw")(creation);
    };
    make_filterbank(Hdf5Maker(folder / "a.h5"), H5T_IEEE_F32LE, two_files, 0);
    check_recording(*open_recording(folder / "a.h5"), {50, 3, 1, 21}, filterbank_value);
}

TEST_CASE("an HDF5 file cannot reach outside its folder unless that is allowed") {
    const TemporaryFolder folder;
    std::filesystem::create_directory(folder / "in");
    for (const std::string place : {"", "in/"}) {
        save(folder, place + "b.raw", floats(0, 50 * 63));
        make_filterbank(Hdf5Maker(folder / place + "b.h5"), H5T_IEEE_F32LE, chunked({7, 3, 21}, "g"));
    }
    std::filesystem::create_symlink("../b.raw", folder / "in/link.raw");
    std::filesystem::create_symlink("../b.h5", folder / "in/link.h5");
    make_filterbank(Hdf5Maker(folder / "in/relay.h5"), H5T_IEEE_F32LE, external("../b.raw"), 0);
    const std::string path = folder / "in/a.h5";

    const auto by_storage = [&](const std::string& stem) {
        make_filterbank(Hdf5Maker(path), H5T_IEEE_F32LE, external(stem + ".raw"), 0);
    };
    const auto by_link = [&](const std::string& stem) {
        const Hdf5Maker maker(path);
        maker.annotate("/", {{"CLASS", "FILTERBANK"}});
        ok(H5Lcreate_external((stem + ".h5").c_str(), "/data", maker.file(), "data", H5P_DEFAULT, H5P_DEFAULT));
    };
    const auto by_mapping = [&](const std::string& stem) {
        const std::array<hsize_t, 3> shape{50, 3, 21};
        const Handle space(H5Screate_simple(3, shape.data(), nullptr), stem);
        const Layout mapped = [&](hid_t creation) {
            ok(H5Pset_virtual(creation, space, (stem + ".h5").c_str(), "/data", space));
        };
        make_filterbank(Hdf5Maker(path), H5T_IEEE_F32LE, mapped, 0);
    };
    using Refer = std::function<void(const std::string&)>;
    for (const Refer& refer : {Refer(by_storage), Refer(by_link), Refer(by_mapping)}) {
        refer("b");
        const auto also_open = open_recording(folder / "in/b.h5");
        check_box(*open_recording(path), {{0, 50}, {0, 3}, {0, 1}, {0, 21}}, filterbank_value);
        const ProgramRun unlocked =
            run_shell(on_cluster("CLUSTER_LOCKS=none") + " \"$SKYMILL\" info --stats " + shell_word(path));
        INFO(unlocked.err);
        CHECK(unlocked.status == 0);
        CHECK(unlocked.out == run_skymill({"info", "--stats", path}).out);
        for (const std::string& stem : {std::string("../b"), folder / "b", std::string("link")}) {
            refer(stem);
            CHECK_CONTAINS(refusal(path), "outside its own folder");
            check_box(*open_recording(path, {{"allow_external", "true"}}), {{0, 50}, {0, 3}, {0, 1}, {0, 21}},
                      filterbank_value);
        }
        refer("absent");
        CHECK_CONTAINS(refusal(path), "not there");
    }
    for (const Refer& refer : {Refer(by_link), Refer(by_mapping)}) {
        refer("relay");
        CHECK_CONTAINS(refusal(path), "outside its own folder");
    }
    make_filterbank(Hdf5Maker(folder / "in/half.h5"), H5T_IEEE_F32LE, chunked({7, 3, 21}), 20);
    by_mapping("half");
    CHECK_CONTAINS(refusal(path), "incomplete");
    make_filterbank(Hdf5Maker(folder / "in/stored.h5"), H5T_IEEE_F32LE, external("b.raw"), 0);
    by_mapping("stored");
    CHECK_CONTAINS(refusal(path), "external storage");

    // Past a decoy, the library would find b.h5 in the working folder.
    save(folder, "in/b.h5", "decoy");
    by_link("b");
    const ProgramRun run = run_shell("cd " + shell_word(folder.path()) + " && \"$SKYMILL\" info in/a.h5");
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "outside its own folder");
}

}  // namespace
}  // namespace skymill::test
