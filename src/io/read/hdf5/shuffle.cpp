#include "io/read/hdf5/shuffle.h"

#include <lz4.h>

#include <array>
#include <cstring>

#include "core/error.h"
#include "io/read/scratch.h"

namespace skymill {
namespace {

using Byte = std::uint8_t;
using Wide = std::uint64_t __attribute__((vector_size(16)));

/// Entry i of each of `Rows` rows in turn, for each i. With `Rows` fixed, compilers make this vector code.
template <int Rows>
void interleave(const Byte* __restrict rows, Count length, Byte* __restrict into) {
    for (Count i = 0; i < length; ++i) {
        for (int row = 0; row < Rows; ++row) into[i * Rows + row] = rows[row * length + i];
    }
}

void interleave(const Byte* rows, Count count, Count length, Byte* into) {
    if (count == 1) return interleave<1>(rows, length, into);
    if (count == 2) return interleave<2>(rows, length, into);
    if (count == 4) return interleave<4>(rows, length, into);
    if (count == 8) return interleave<8>(rows, length, into);
    for (Count i = 0; i < length; ++i) {
        for (Count row = 0; row < count; ++row) into[i * count + row] = rows[row * length + i];
    }
}

/// One of the three rounds of an 8 x 8 bit transposition, in every byte lane at once.
template <int Distance>
void exchange_bits(std::array<Wide, 8>& rows, std::uint64_t mask) {
    for (int row = 0; row < 8; ++row) {
        if ((row & Distance) != 0) continue;
        const Wide differing = ((rows[row] >> Distance) ^ rows[row + Distance]) & mask;
        rows[row + Distance] ^= differing;
        rows[row] ^= differing << Distance;
    }
}

/// Exchanges bit m of plane k with bit k of plane m, in `width` bytes of each of 8 planes `length` apart.
[[gnu::always_inline]] inline void transpose_lanes(Byte* planes, Count length, std::size_t width) {
    std::array<Wide, 8> rows{};
    for (int row = 0; row < 8; ++row) std::memcpy(&rows[row], planes + row * length, width);
    exchange_bits<1>(rows, 0x5555555555555555);
    exchange_bits<2>(rows, 0x3333333333333333);
    exchange_bits<4>(rows, 0x0F0F0F0F0F0F0F0F);
    for (int row = 0; row < 8; ++row) std::memcpy(planes + row * length, &rows[row], width);
}

/// `planes` holds, for each byte of an element, 8 bit planes of `elements` / 8 bytes. It is overwritten, as is `spare`.
void unshuffle_bits(Byte* planes, Count elements, Count element_bytes, Byte* spare, Byte* into) {
    constexpr Count lanes = sizeof(Wide);
    const Count length = elements / 8;
    Byte* const bytes = element_bytes == 1 ? into : spare;
    for (Count byte = 0; byte < element_bytes; ++byte) {
        Byte* const group = planes + byte * elements;
        Count done = 0;
        for (; done + lanes <= length; done += lanes) transpose_lanes(group + done, length, lanes);
        if (done < length) transpose_lanes(group + done, length, length - done);
        interleave<8>(group, length, bytes + byte * elements);
    }
    if (element_bytes > 1) interleave(bytes, element_bytes, elements, into);
}

std::span<const std::byte> take(std::span<const std::byte>& stored, Count count) {
    if (count > std::ssize(stored)) fail("its bitshuffle data end early");
    const auto taken = stored.first(count);
    stored = stored.subspan(count);
    return taken;
}

Count take_big_endian(std::span<const std::byte>& stored, Count width) {
    std::uint64_t value = 0;
    for (const std::byte byte : take(stored, width)) value = value << 8 | static_cast<std::uint64_t>(byte);
    return static_cast<Count>(value);
}

/// In elements. Takes the header, if there is one, off `stored`.
Count block_length(const Bitshuffle& filter, std::span<const std::byte>& stored, Count size) {
    Count block = filter.block_elements;
    if (filter.lz4) {
        const Count claimed = take_big_endian(stored, 8);
        if (claimed != size) fail("its bitshuffle header claims {} bytes, not {}", claimed, size);
        block = take_big_endian(stored, 4) / filter.element_bytes;
    }
    if (block == 0) block = std::max<Count>(8192 / filter.element_bytes / 8 * 8, 128);
    if (block % 8 != 0) fail("its bitshuffle block of {} elements is not a multiple of 8", block);
    return block;
}

}  // namespace

void unshuffle_bytes(std::span<const std::byte> shuffled, Count element_bytes, std::span<std::byte> into) {
    const Count elements = std::ssize(into) / element_bytes;
    interleave(reinterpret_cast<const Byte*>(shuffled.data()), element_bytes, elements,
               reinterpret_cast<Byte*>(into.data()));
    std::ranges::copy(shuffled.subspan(elements * element_bytes), into.begin() + elements * element_bytes);
}

void decode_bitshuffle(const Bitshuffle& filter, std::span<const std::byte> stored, std::span<std::byte> into,
                       Range wanted) {
    const Count width = filter.element_bytes;
    if (width < 1 || std::ssize(into) % width != 0) fail("its bitshuffle element of {} bytes does not fit it", width);
    const Count shuffled = std::ssize(into) / width / 8 * 8;
    const Count block = std::min(block_length(filter, stored, std::ssize(into)), shuffled);
    const Scratch scratch(2 * block * width);
    auto* const planes = reinterpret_cast<Byte*>(scratch.data());

    for (Count first = 0; first < shuffled; first += block) {
        const Count elements = std::min(block, shuffled - first);
        const Count size = elements * width;
        const auto packed = take(stored, filter.lz4 ? take_big_endian(stored, 4) : size);
        if (overlap(wanted, {first * width, size}).empty()) continue;
        if (!filter.lz4) {
            std::memcpy(planes, packed.data(), size);
        } else if (LZ4_decompress_safe(reinterpret_cast<const char*>(packed.data()), reinterpret_cast<char*>(planes),
                                       static_cast<int>(packed.size()), static_cast<int>(size)) != size) {
            fail("its LZ4 data do not decompress");
        }
        unshuffle_bits(planes, elements, width, planes + size, reinterpret_cast<Byte*>(&into[first * width]));
    }
    const auto rest = into.subspan(shuffled * width);
    std::ranges::copy(take(stored, std::ssize(rest)), rest.begin());
}

}  // namespace skymill
