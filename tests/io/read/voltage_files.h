#pragma once

#include <array>

#include "io/read/reading.h"

namespace skymill::test {

inline Count signed_byte(Count index) {
    return scrambled(index, 256) - 128;
}

inline std::string dada_header(const std::string& lines, std::size_t size = 4096) {
    std::string header = "HDR_SIZE " + std::to_string(size) +
                         "\nNBIT 8 # bits\nNDIM 2\nNPOL 2\nNCHAN 3\nTSAMP 0.5\nFREQ 100\nBW -6\n" + lines;
    header.resize(size, '\0');
    return header;
}

/// Blocks of 20 samples, 4 of them shared with the next, of 3 channels and 2 polarisations.
struct Guppi {
    int bits = 8;
    bool direct_io = false;

    Count code(Count t, Count p, Count c) const { return scrambled((t * 2 + p) * 6 + c, 1 << bits) - (1 << bits) / 2; }

    std::string block(Count slot) const {
        std::string header = cards({{"BLOCSIZE", std::to_string(30 * bits)},
                                    {"OBSNCHAN", "'3   '"},
                                    {"NPOL", "4"},
                                    {"NBITS", std::to_string(bits)},
                                    {"OVERLAP", "4"},
                                    {"TBIN", "1"},
                                    {"OBSFREQ", "4e6"},
                                    {"CHAN_BW", "-1E-6"},
                                    {"DIRECTIO", direct_io ? "'1'" : "0"},
                                    {"PKTSIZE", std::to_string(3 * bits)},
                                    {"PKTIDX", std::to_string(8 * slot)},
                                    {"STT_IMJD", "60000"}});
        if (direct_io) header.resize(round_up(std::ssize(header), 512), '\0');
        return header + packed(
                            240, bits,
                            [&](Count i) { return code(slot * 16 + i / 4 % 20, i / 2 % 2, i / 80 * 2 + i % 2); }, true);
    }
};

/// 16 samples of 2 channels at 2 bits; there are 10 frames a second. Threads 0 and 1 have the ids 3 and 7.
inline std::string vdif_frame(Count slot, Count thread, bool invalid = false) {
    const std::array<Count, 8> words{(invalid ? 1L << 31 : 100 + slot / 10), 41 << 24 | slot % 10, 1 << 24 | 5,
                                     1 << 26 | (3 + 4 * thread) << 16};
    return packed(8, 32, [&](Count i) { return words.at(i); }) +
           packed(32, 2, [&](Count i) { return scrambled(((slot * 16 + i / 2) * 2 + thread) * 2 + i % 2, 4); });
}

}  // namespace skymill::test
