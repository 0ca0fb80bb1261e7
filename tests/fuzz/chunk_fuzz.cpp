// Decodes a bitshuffle or LZF chunk. The input is the element size, the block length, a byte of options, the decoded
// size in two bytes, and then the chunk.

#include "fuzz/fuzz.h"
#include "io/read/hdf5/filters.h"

namespace skymill::fuzz {

void exercise(std::string_view input) {
    constexpr std::size_t prefix = 5;
    if (input.size() < prefix) return;
    const auto byte = [&](std::size_t index) -> unsigned { return static_cast<unsigned char>(input[index]); };
    const auto option = [&](int bit) { return (byte(2) >> bit & 1) != 0; };
    std::vector<ChunkFilter> filters;
    if (option(0)) filters.push_back({ChunkFilter::fletcher32});
    if (option(1)) filters.push_back({ChunkFilter::shuffle, {byte(0)}});
    filters.push_back(
        {option(4) ? ChunkFilter::lzf : ChunkFilter::bitshuffle, {0, 0, byte(0), byte(1), option(2) ? 0U : 2U}});
    require(can_decode(filters));

    std::vector<std::byte> decoded(1 + (byte(3) << 8 | byte(4)));
    const Count size = std::ssize(decoded);
    decode_chunk(filters, byte(2) >> 5, std::as_bytes(std::span(input.substr(prefix))), decoded,
                 option(3) ? Range{size / 2, 1} : Range{0, size});
}

}  // namespace skymill::fuzz
