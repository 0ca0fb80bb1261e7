#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/text.h"
#include "io/read/statistics.h"
#include "io/read/voltage_files.h"

namespace skymill::test {
namespace {

/// A FIFO that is fed `bytes` in pieces of odd sizes.
class Uploader {
public:
    explicit Uploader(std::string bytes) {
        std::signal(SIGPIPE, SIG_IGN);
        REQUIRE(mkfifo(path().c_str(), 0600) == 0);
        writer_ = std::jthread([this, all = std::move(bytes)] {
            FILE* pipe = std::fopen(path().c_str(), "w");
            for (std::size_t at = 0, size = 1; at < all.size(); at += size, size = size * 7 % 1013) {
                std::fwrite(&all[at], 1, std::min(size, all.size() - at), pipe);
                std::fflush(pipe);
            }
            std::fclose(pipe);
        });
    }
    std::string path() const { return folder_ / "fifo"; }

private:
    TemporaryFolder folder_;
    std::jthread writer_;
};

std::vector<double> comparable(std::vector<double> values) {
    std::ranges::replace_if(
        values, [](double value) { return std::isnan(value); }, -1e99);
    return values;
}

/// Reads `bytes` from a file and from a pipe, in whole rows, in narrow boxes and with rows skipped. Returns the
/// pipe's warnings.
std::string compare_with_file(const std::string& bytes, const InputOptions& options = {}) {
    const TemporaryFolder folder;
    const auto file = open_recording(save(folder, "a", bytes), options);
    const Uploader feed(bytes);
    const auto pipe = open_recording(feed.path(), options);
    CHECK(pipe->info().rows() == unknown_length);
    CHECK(pipe->info().observation.start == file->info().observation.start);
    std::string all_warnings = warnings_of(*pipe);
    for (Count row = 0, turn = 0;; row += ++turn % 3 == 0 ? 50 : 37) {
        const bool last = row + 100 > file->info().rows();
        Box box = whole(*file);
        box[time_axis] = {row, last ? 200 : 37};
        if (turn % 2 == 1) box[channel_axis] = {1, 1};
        std::vector<std::string> warnings;
        const std::vector<double> streamed = values_of(*pipe, box, &warnings);
        all_warnings += joined(warnings);
        box[time_axis] = overlap(box[time_axis], whole(*file)[time_axis]);
        REQUIRE(comparable(streamed) == comparable(values_of(*file, box)));
        if (last) return all_warnings;
    }
}

TEST_CASE("a pipe that is fed odd pieces and cut in mid-sample gives what the file gives") {
    const std::string samples = packed(2048 * 12 + 5, 8, signed_byte);
    const auto filterbank = [](Count bits) {
        return sigproc_header(sigproc_fields({{"nbits", bits}, {"nchans", Count{97}}}));
    };
    constexpr const char* cut = "the stream ends in mid-sample";
    CHECK_CONTAINS(compare_with_file(samples, {{"format", "raw"}, {"type", "int24"}, {"channels", "4"}}), cut);
    for (const std::string& header :
         {filterbank(8), filterbank(1), dada_header(""), dada_header("INSTRUMENT MKBF\n")}) {
        CHECK_CONTAINS(compare_with_file(header + samples), cut);
    }
}

TEST_CASE("GUPPI blocks come through a pipe, with lost ones missing") {
    for (const Guppi& guppi : {Guppi{8, false}, Guppi{4, true}}) {
        std::string bytes;
        for (Count slot = 2; slot < 60; ++slot) bytes += slot % 9 == 3 ? "" : guppi.block(slot);
        CHECK(compare_with_file(bytes).empty());
        CHECK_CONTAINS(compare_with_file(bytes + guppi.block(60).substr(0, 1000)), "ends inside block 51");
        const Uploader restarted(bytes + guppi.block(0));
        const SampleStatistics kept = measure_samples(*open_recording(restarted.path()));
        CHECK_CONTAINS(joined(kept.warnings), "PKTIDX goes back");
        const Uploader sound(bytes);
        CHECK(kept.rows == measure_samples(*open_recording(sound.path())).rows);
    }
}

TEST_CASE("VDIF frames come through a pipe, in any order and with lost ones missing") {
    std::vector<std::string> frames;
    for (Count slot = 4; slot < 1200; ++slot) {
        for (const Count thread : {1, 0}) {
            const bool lost = (slot >= 400 && slot < 420) || (slot == 50 && thread == 1);
            if (!lost) frames.push_back(vdif_frame(slot, thread, slot % 100 == 99));
        }
    }
    std::swap(frames[600], frames[640]);
    frames[1501] = vdif_frame(99999999, 0);
    const InputOptions vdif{{"format", "vdif"}};
    CHECK_CONTAINS(compare_with_file(joined(frames, "") + "cut", vdif), "ends 3 bytes into a frame");
    CHECK(compare_with_file(vdif_frame(0, 0) + vdif_frame(1, 0), vdif).empty());

    frames[1000].pop_back();
    const Uploader slipped(joined(frames, ""));
    const SampleStatistics kept = measure_samples(*open_recording(slipped.path(), vdif));
    CHECK_CONTAINS(joined(kept.warnings), "bytes were lost");
    const Uploader sound(joined({frames.begin(), frames.begin() + 1001}, "") + "x");
    CHECK(kept.rows == measure_samples(*open_recording(sound.path(), vdif)).rows);
    std::string one_second;
    for (Count frame = 0; frame < 600; ++frame)
        one_second += vdif_frame(0, 0).replace(4, 2, bytes_of<std::int16_t>(frame));
    const Uploader untimed(one_second);
    CHECK_CONTAINS(error_of([&] { open_recording(untimed.path(), vdif); }), "give input.sample_rate");
}

TEST_CASE("an impossible VDIF frame number ends a pipe, and what came before it is kept") {
    std::string frames;
    for (Count slot = 0; slot < 800; ++slot) frames += vdif_frame(slot, 0);
    frames[700 * 40 + 5] = 1;
    const Uploader feed(frames);
    const SampleStatistics kept = measure_samples(*open_recording(feed.path(), {{"format", "vdif"}}));
    CHECK(kept.rows == 700 * 16);
    CHECK(kept.missing == 0);
    CHECK_CONTAINS(joined(kept.warnings), "byte 28000: frame number 256 is damaged");
}

TEST_CASE("a stop ends a pipe whose writer is silent, and what had come is kept") {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const File out = File::adopt(ends[0], "a pipe");
    const File in = File::adopt(ends[1], "a pipe");
    in.write("12345");
    const std::stop_source stop;
    const auto reader =
        open_recording(fmt::format("/dev/fd/{}", ends[0]), {{"format", "raw"}, {"type", "int16"}}, stop.get_token());
    const std::jthread stopper([&] {
        for (int waiting = 1; ioctl(ends[0], FIONREAD, &waiting) == 0 && waiting > 0;) std::this_thread::yield();
        stop.request_stop();
    });
    std::array<std::byte, 20> into{};
    const Reader::Delivery delivery = reader->read({{0, 10}, {0, 1}, {0, 1}, {0, 1}}, into);
    CHECK(delivery.rows == 2);
    CHECK(delivery.warnings.empty());
    CHECK(into[3] == std::byte{'4'});
}

TEST_CASE("a pipe cannot go back, nor carry a format that must seek") {
    const Uploader feed(std::string(100, 'x'));
    const auto reader = open_recording(feed.path(), {{"format", "raw"}, {"type", "int8"}});
    const Box box{{0, 10}, {0, 1}, {0, 1}, {0, 1}};
    CHECK(values_of(*reader, box).size() == 10);
    CHECK_CONTAINS(error_of([&] { values_of(*reader, box); }), "only once");
    const Uploader table("SIMPLE  =                    T");
    CHECK_CONTAINS(error_of([&] { open_recording(table.path()); }), "cannot be read from a pipe");
    const Uploader nothing("");
    CHECK_CONTAINS(error_of([&] { open_recording(nothing.path()); }), "nothing came");
}

}  // namespace
}  // namespace skymill::test
