#include "io/read/samples.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace skymill {
namespace {

static_assert(std::endian::native == std::endian::little, "samples and headers are read as little-endian");

template <typename Stored, typename Real>
void widen(const std::byte* packed, Count first, std::span<Real> values) {
    packed += first * sizeof(Stored);
    for (std::size_t i = 0; i < values.size(); ++i) {
        Stored stored;
        std::memcpy(&stored, packed + i * sizeof stored, sizeof stored);
        values[i] = static_cast<Real>(stored);
    }
}

template <typename Real>
void unpack_codes(const SampleFormat& format, const std::byte* packed, Count first, std::span<Real> values) {
    const Count bits = sample_bits(format.type);
    const unsigned mask = (1U << bits) - 1;
    const float* levels = format.levels.empty() ? nullptr : format.levels.data();
    for (Count i = 0; i < std::ssize(values); ++i) {
        const Count bit = (first + i) * bits;
        const unsigned code = static_cast<unsigned>(packed[bit >> 3]) >> (bit & 7) & mask;
        values[i] = levels != nullptr ? levels[code] : static_cast<Real>(code);
    }
}

template <typename Real>
void unpack_int24(const std::byte* packed, Count first, std::span<Real> values) {
    for (Count i = 0; i < std::ssize(values); ++i) {
        std::uint32_t word = 0;
        std::memcpy(&word, packed + 3 * (first + i), 3);
        values[i] = static_cast<Real>(static_cast<std::int32_t>(word << 8) >> 8);
    }
}

template <typename Word, typename Swap>
void swap_words(std::span<std::byte> bytes, Swap swap) {
    for (std::size_t at = 0; at + sizeof(Word) <= bytes.size(); at += sizeof(Word)) {
        Word word;
        std::memcpy(&word, &bytes[at], sizeof word);
        word = swap(word);
        std::memcpy(&bytes[at], &word, sizeof word);
    }
}

}  // namespace

std::string describe_samples(const SampleFormat& format) {
    return (format.complex ? "complex " : "") + std::string(sample_type_name(format.type));
}

SampleType code_type(Count bits) {
    return static_cast<SampleType>(std::countr_zero(static_cast<unsigned>(bits)));
}

std::vector<float> centred_levels(Count bits) {
    std::vector<float> levels(1 << bits);
    const float middle = static_cast<float>(levels.size() - 1) / 2;
    for (std::size_t code = 0; code < levels.size(); ++code) levels[code] = static_cast<float>(code) - middle;
    return levels;
}

std::vector<float> twos_complement_levels(Count bits) {
    const int codes = 1 << bits;
    std::vector<float> levels(codes);
    for (int code = 0; code < codes; ++code) levels[code] = static_cast<float>(2 * code < codes ? code : code - codes);
    return levels;
}

template <typename Real>
void unpack_samples(const SampleFormat& format, const std::byte* packed, Count first, std::span<Real> values) {
    if (format.type < SampleType::uint8 || !format.levels.empty()) return unpack_codes(format, packed, first, values);
    switch (format.type) {
        case SampleType::int8:
            return widen<std::int8_t>(packed, first, values);
        case SampleType::uint16:
            return widen<std::uint16_t>(packed, first, values);
        case SampleType::int16:
            return widen<std::int16_t>(packed, first, values);
        case SampleType::int24:
            return unpack_int24(packed, first, values);
        case SampleType::uint32:
            return widen<std::uint32_t>(packed, first, values);
        case SampleType::int32:
            return widen<std::int32_t>(packed, first, values);
        case SampleType::float32:
            return widen<float>(packed, first, values);
        case SampleType::float64:
            return widen<double>(packed, first, values);
        default:
            return widen<std::uint8_t>(packed, first, values);
    }
}

template void unpack_samples(const SampleFormat&, const std::byte*, Count, std::span<float>);
template void unpack_samples(const SampleFormat&, const std::byte*, Count, std::span<double>);

void widen_halves(std::span<const std::byte> halves, std::byte* into) {
    for (std::size_t at = 0; at + 2 <= halves.size(); at += 2) {
        std::uint16_t half = 0;
        std::memcpy(&half, &halves[at], sizeof half);
        const std::uint32_t size = half & 0x7FFFU;
        // In a float's place, the bits are the same number but for the exponent's bias. Subnormal halves are counted
        // out instead, since arithmetic on subnormal floats is slow.
        const float value = size < 0x400    ? static_cast<float>(size) * 0x1p-24F
                            : size < 0x7C00 ? std::bit_cast<float>((size << 13) + (112U << 23))
                                            : std::bit_cast<float>(size << 13 | 0x7F800000U);
        const std::uint32_t bits = std::bit_cast<std::uint32_t>(value) | (half & 0x8000U) << 16;
        std::memcpy(into + 2 * at, &bits, sizeof bits);
    }
}

void swap_bytes(std::span<std::byte> bytes, Count width) {
    if (width == 2) swap_words<std::uint16_t>(bytes, [](auto word) { return __builtin_bswap16(word); });
    if (width == 4) swap_words<std::uint32_t>(bytes, [](auto word) { return __builtin_bswap32(word); });
    if (width == 8) swap_words<std::uint64_t>(bytes, [](auto word) { return __builtin_bswap64(word); });
}

void reverse_within_bytes(std::span<std::byte> bytes, Count bits) {
    for (std::byte& byte : bytes) {
        byte = byte << 4 | byte >> 4;
        if (bits <= 2) byte = (byte & std::byte{0x33}) << 2 | (byte >> 2 & std::byte{0x33});
        if (bits == 1) byte = (byte & std::byte{0x55}) << 1 | (byte >> 1 & std::byte{0x55});
    }
}

}  // namespace skymill
