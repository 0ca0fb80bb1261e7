#include "io/read/statistics.h"

#include <array>
#include <cmath>

#include "core/thread_pool.h"
#include "io/read/samples.h"
#include "io/read/scratch.h"
#include "io/read/strided.h"

namespace skymill {
namespace {

constexpr Count piece_samples = Count{1} << 20;
/// A piece grows up to this to take in whole chunks.
constexpr Count largest_piece = Count{1} << 22;
constexpr Count batch_numbers = 2048;

/// Missing samples in `numbers` are NaN or infinite; it is overwritten.
template <int Parts>
SampleStatistics measure_batch(std::span<double> numbers) {
    SampleStatistics result;
    std::array<double, 2> sum{};
    for (std::size_t at = 0; at < numbers.size(); at += Parts) {
        if (!std::isfinite(numbers[at]) || !std::isfinite(numbers[at + Parts - 1])) continue;
        for (int part = 0; part < Parts; ++part) {
            const double number = numbers[result.count * Parts + part] = numbers[at + part];
            sum[part] += number;
            result.min = std::min(result.min, number);
            result.max = std::max(result.max, number);
        }
        ++result.count;
    }
    result.missing = std::ssize(numbers) / Parts - result.count;
    result.sum = {sum[0], sum[1]};
    const std::array mean{result.mean().real(), result.mean().imag()};
    for (Count at = 0; at < result.count * Parts; ++at) {
        const double deviation = numbers[at] - mean[at % Parts];
        result.scatter += deviation * deviation;
    }
    return result;
}

/// A flag for each sample of `box`, or none if no part is missing.
std::vector<char> missing_flags(const Box& box, const std::vector<Box>& missing) {
    std::vector<char> flags(missing.empty() ? 0 : box_size(box));
    for (const Box& declared : missing) {
        Box part = shared_box(declared, box);
        for (std::size_t axis = 0; axis < box.size(); ++axis) part[axis].first -= box[axis].first;
        for_each_run(box_shape(box), part, [&](Count first, Count count) { std::fill_n(&flags[first], count, 1); });
    }
    return flags;
}

SampleStatistics measure_box(Reader& reader, Box box) {
    const SampleFormat& format = reader.info().samples;
    const Scratch packed(format.bytes(box_size(box)));
    Reader::Delivery delivery = reader.read(box, packed.bytes());
    box[time_axis].count = delivery.rows;
    const std::vector<char> missing = missing_flags(box, delivery.missing);

    SampleStatistics result{.rows = delivery.rows, .warnings = std::move(delivery.warnings)};
    const Count parts = format.complex ? 2 : 1;
    const Count total = box_size(box) * parts;
    std::array<double, batch_numbers> buffer{};
    for (Count first = 0; first < total; first += batch_numbers) {
        const auto numbers = std::span(buffer).first(std::min(batch_numbers, total - first));
        unpack_samples(format, packed.data(), first, numbers);
        for (Count at = 0; at < std::ssize(numbers) && !missing.empty(); ++at) {
            if (missing[(first + at) / parts] != 0) numbers[at] = NAN;
        }
        result.add(format.complex ? measure_batch<2>(numbers) : measure_batch<1>(numbers));
    }
    return result;
}

/// Whole rows where they are small enough; a pipe allows nothing else.
std::vector<Count> piece_shape(const RecordingInfo& info) {
    std::vector<Count> shape(4);
    const bool pipe = info.rows() == unknown_length;
    const Count rows = pipe ? 1 : std::clamp<Count>(std::min(info.chunk_rows, info.rows()), 1, largest_piece);
    Count room = pipe ? info.row_size() : largest_piece / rows;
    Count size = rows;
    for (const RecordingAxis axis : {channel_axis, pol_axis, beam_axis}) {
        shape[axis] = std::min(info.axes[axis].length, room);
        room /= shape[axis];
        size *= shape[axis];
    }
    shape[time_axis] = rows * std::max<Count>(piece_samples / size, 1);
    return shape;
}

}  // namespace

void SampleStatistics::add(const SampleStatistics& other) {
    if (count > 0 && other.count > 0) {
        const double weight =
            static_cast<double>(count) * static_cast<double>(other.count) / static_cast<double>(count + other.count);
        scatter += std::norm(other.mean() - mean()) * weight;
    }
    scatter += other.scatter;
    sum += other.sum;
    count += other.count;
    missing += other.missing;
    min = std::min(min, other.min);
    max = std::max(max, other.max);
    for (const std::string& warning : other.warnings) {
        if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
}

SampleStatistics measure_samples(Reader& reader) {
    const RecordingInfo& info = reader.info();
    const std::vector<Count> shape = piece_shape(info);
    std::vector<Count> grid(4);
    for (std::size_t axis = 0; axis < grid.size(); ++axis) grid[axis] = ceil_div(info.axes[axis].length, shape[axis]);
    const std::vector<Count> strides = dense_strides(grid);
    const auto measure_piece = [&](Count number) {
        Box box(4);
        for (std::size_t axis = 0; axis < box.size(); ++axis) {
            const Count first = number / strides[axis] % grid[axis] * shape[axis];
            box[axis] = overlap({first, shape[axis]}, {0, info.axes[axis].length});
        }
        return measure_box(reader, box);
    };

    SampleStatistics total;
    if (info.rows() == unknown_length) {
        for (Count number = 0; total.rows == number * shape[time_axis]; ++number) {
            const SampleStatistics piece = measure_piece(number);
            total.add(piece);
            total.rows += piece.rows;
        }
        return total;
    }
    total.rows = info.rows();
    const Count pieces = grid[time_axis] * strides[time_axis];
    constexpr Count round = 256;
    for (Count first = 0; first < pieces; first += round) {
        std::vector<SampleStatistics> results(std::min(round, pieces - first));
        parallel_for(std::ssize(results), [&](Count index) { results[index] = measure_piece(first + index); });
        for (const SampleStatistics& result : results) total.add(result);
    }
    return total;
}

}  // namespace skymill
