#include "io/read/hdf5/filters.h"

#include <libdeflate.h>

#include <array>
#include <cstring>
#include <optional>

#include "core/error.h"
#include "io/read/hdf5/shuffle.h"
#include "io/read/scratch.h"

namespace skymill {
namespace {

using Bytes = std::span<const std::byte>;

constexpr Count checksum_bytes = 4;
constexpr unsigned no_codec = 0;
constexpr unsigned lz4_codec = 2;

unsigned parameter(const ChunkFilter& filter, std::size_t index) {
    return index < filter.parameters.size() ? filter.parameters[index] : 0;
}

unsigned bitshuffle_codec(const ChunkFilter& filter) {
    return parameter(filter, 4);
}

/// Fletcher's two sums over big-endian 16-bit words, each reduced to 1..65535 unless all words are 0.
std::uint32_t fletcher32(Bytes bytes) {
    const auto reduce = [](std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; };
    constexpr std::size_t stretch = 1 << 20;
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    for (std::size_t start = 0; start < bytes.size(); start += stretch) {
        for (std::size_t at = start; at < std::min(start + stretch, bytes.size()); at += 2) {
            low += static_cast<unsigned>(bytes[at]) << 8;
            if (at + 1 < bytes.size()) low += static_cast<unsigned>(bytes[at + 1]);
            high += low;
        }
        low = reduce(low);
        high = reduce(high);
    }
    return high << 16 | low;
}

Bytes without_checksum(Bytes stored) {
    if (std::ssize(stored) < checksum_bytes) fail("it is too short for its checksum");
    const Bytes data = stored.first(stored.size() - checksum_bytes);
    std::uint32_t checksum = 0;
    std::memcpy(&checksum, stored.last(checksum_bytes).data(), checksum_bytes);
    if (checksum != fletcher32(data)) fail("its Fletcher-32 checksum does not match");
    return data;
}

void inflate(Bytes stored, std::span<std::byte> into) {
    thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decompressor) throw std::bad_alloc();
    if (libdeflate_zlib_decompress(decompressor.get(), stored.data(), stored.size(), into.data(), into.size(),
                                   nullptr) != LIBDEFLATE_SUCCESS) {
        fail("its gzip data do not decompress");
    }
}

/// h5py's filter. A control byte under 32 is followed by that many literal bytes and one more; any other starts a
/// reference to earlier output, with the length in its top three bits and the distance in the rest and a further byte.
void expand_lzf(Bytes stored, std::span<std::byte> into) {
    std::size_t read = 0;
    const auto next = [&] {
        if (read == stored.size()) fail("its LZF data end early");
        return static_cast<std::size_t>(stored[read++]);
    };
    for (std::size_t done = 0; done < into.size();) {
        const std::size_t control = next();
        const bool literal = control < 32;
        const std::size_t length = literal ? control + 1 : (control >> 5) + 2 + (control >> 5 == 7 ? next() : 0);
        const std::size_t distance = literal ? 0 : ((control & 31) << 8) + next() + 1;
        if (length > into.size() - done || distance > done) fail("its LZF data do not decompress");
        for (const std::size_t end = done + length; done < end; ++done) {
            into[done] = literal ? static_cast<std::byte>(next()) : into[done - distance];
        }
    }
    if (read != stored.size()) fail("its LZF data are too long");
}

void check_size(Bytes stored, std::span<std::byte> into) {
    if (stored.size() != into.size()) fail("it holds {} bytes, not {}", stored.size(), into.size());
}

void undo(const ChunkFilter& filter, Bytes stored, std::span<std::byte> into, Range wanted) {
    if (filter.id == ChunkFilter::gzip) return inflate(stored, into);
    if (filter.id == ChunkFilter::lzf) return expand_lzf(stored, into);
    if (filter.id == ChunkFilter::bitshuffle) {
        const Bitshuffle settings{parameter(filter, 2), parameter(filter, 3), bitshuffle_codec(filter) == lz4_codec};
        return decode_bitshuffle(settings, stored, into, wanted);
    }
    check_size(stored, into);
    unshuffle_bytes(stored, std::max(parameter(filter, 0), 1U), into);
}

}  // namespace

bool can_decode(const std::vector<ChunkFilter>& filters) {
    // Only a checksum may follow compression: the size of what any other filter gives is then known beforehand.
    bool compressed = false;
    for (const ChunkFilter& filter : filters) {
        if (filter.id == ChunkFilter::fletcher32) continue;
        const bool bitshuffle = filter.id == ChunkFilter::bitshuffle;
        if (compressed) return false;
        compressed = filter.id == ChunkFilter::gzip || filter.id == ChunkFilter::lzf ||
                     (bitshuffle && bitshuffle_codec(filter) == lz4_codec);
        const bool reorders = filter.id == ChunkFilter::shuffle || (bitshuffle && bitshuffle_codec(filter) == no_codec);
        if (!compressed && !reorders) return false;
    }
    return true;
}

void decode_chunk(const std::vector<ChunkFilter>& filters, unsigned skipped, Bytes stored, std::span<std::byte> into,
                  Range wanted) {
    const auto applied = [&](std::size_t index) { return (skipped >> index & 1) == 0; };
    std::array<std::optional<Scratch>, 2> buffers;
    std::size_t turn = 0;
    for (std::size_t index = filters.size(); index-- > 0;) {
        if (!applied(index)) continue;
        if (filters[index].id == ChunkFilter::fletcher32) {
            stored = without_checksum(stored);
            continue;
        }
        bool last = true;
        Count size = std::ssize(into);
        for (std::size_t earlier = 0; earlier < index; ++earlier) {
            last = last && !applied(earlier);
            if (applied(earlier) && filters[earlier].id == ChunkFilter::fletcher32) size += checksum_bytes;
        }
        if (last) return undo(filters[index], stored, into, wanted);
        const std::span<std::byte> decoded = buffers.at(turn++ % 2).emplace(size).bytes();
        undo(filters[index], stored, decoded, {0, size});
        stored = decoded;
    }
    check_size(stored, into);
    std::ranges::copy(stored, into.begin());
}

}  // namespace skymill
