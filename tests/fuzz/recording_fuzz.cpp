// Opens the input as a recording of the format $FUZZ_FORMAT, from a file and from a pipe, and reads parts of it.
// Files are written to the working folder.

#include <unistd.h>

#include <array>
#include <cmath>
#include <random>

#include "core/file.h"
#include "fuzz/fuzz.h"
#include "io/read/reader.h"
#include "io/read/recognise.h"

namespace skymill::fuzz {
namespace {

void replace_file(const std::string& path, std::string_view bytes) {
    unlink(path.c_str());
    write_text_file(path, bytes);
}

void check_description(const RecordingInfo& info) {
    require(info.axes.size() == 4 && info.rows() >= 0 && info.row_size() > 0 && info.chunk_rows > 0);
    for (const Axis& axis : info.axes) {
        require(axis.values.empty() || std::ssize(axis.values) == axis.length);
        require(axis.length == 0 || (std::isfinite(axis.at(0)) && std::isfinite(axis.at(axis.length - 1))));
    }
}

/// The buffer is of the exact size, so that the sanitizer sees any write beyond it.
void read_box(Reader& reader, Range rows, bool far_end) {
    Box box{overlap(rows, {0, reader.info().rows()})};
    if (box[0].empty()) return;
    for (const RecordingAxis axis : {beam_axis, pol_axis, channel_axis}) {
        const Count length = reader.info().axes[axis].length;
        const Count count = std::min<Count>(length, far_end ? 3 : 8);
        box.push_back({far_end ? length - count : 0, count});
    }
    std::vector<std::byte> into(reader.info().samples.bytes(box_size(box)));
    const Reader::Delivery delivery = reader.read(box, into);
    require(delivery.rows >= 0 && delivery.rows <= box[0].count);
    for (const Box& part : delivery.missing) {
        for (std::size_t axis = 0; axis < box.size(); ++axis) require(overlap(part[axis], box[axis]) == part[axis]);
    }
}

void read_parts(const std::string& path, const InputOptions& options) {
    const auto reader = open_recording(path, options);
    check_description(reader->info());
    read_box(*reader, {0, 21}, false);
    read_box(*reader, {23, 300}, true);
    if (path != "-") read_box(*reader, between(reader->info().rows() - 5, reader->info().rows()), false);
}

}  // namespace

void exercise(std::string_view input) {
    static const char* const chosen = std::getenv("FUZZ_FORMAT");
    require(chosen != nullptr);
    const std::string format = chosen;
    InputOptions options{{"format", format}};
    if (format == "presto") {
        replace_file("input.inf", input);
        replace_file("input.dat", std::string(400, 'x'));
    } else if (format == "hdf5") {
        // Only the chunk index and the chunks are ours to parse. The library parses what comes before them.
        static const std::string head = read_text_file("hdf5.head");
        options["axes"] = "time,channel";
        replace_file("input.dat", head + std::string(input) + std::string(1 << 16, '\0'));
    } else {
        replace_file("input.dat", input);
    }
    recognise("input.dat");
    allowing_refusal([&] { read_parts("input.dat", options); });
    require(dup2(File::open("input.dat").descriptor(), STDIN_FILENO) == STDIN_FILENO);
    read_parts("-", options);
}

}  // namespace skymill::fuzz

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

/// Half the time, puts an extreme in the place of a number in the text, which changes of single bytes seldom achieve.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
    constexpr std::array<std::string_view, 14> extremes{"0",    "1",     "2",          "3",          "-1",
                                                        "4096", "65536", "1073741824", "4294967296", "4503599627370495",
                                                        "1e15", "1e308", "-1e308",     "1e-307"};
    std::minstd_rand random(seed);
    std::string text(reinterpret_cast<const char*>(data), size);
    const std::size_t first = text.find_first_of("0123456789", random() % (size + 1));
    if (random() % 2 == 0 || first == std::string::npos) return LLVMFuzzerMutate(data, size, most);

    std::string number(extremes.at(random() % extremes.size()));
    const std::size_t length = std::min(text.find_first_not_of("0123456789.e- ", first), size) - first;
    // Cards keep their width.
    if (number.size() < length) number.resize(length, ' ');
    text.replace(first, length, number);
    return text.copy(reinterpret_cast<char*>(data), most);
}
