#pragma once

#include "core/count.h"

/// Set above real use. A file that claims more is refused before anything of that size is allocated.
namespace skymill::limits {

inline constexpr Count header_bytes = Count{16} << 20;
inline constexpr Count channels = Count{1} << 30;
/// Also bounds the polarisations.
inline constexpr Count beams = Count{1} << 16;
/// Beams x polarisations x channels.
inline constexpr Count row_samples = Count{1} << 32;
inline constexpr Count samples = Count{1} << 52;
/// One HDF5 chunk once decompressed.
inline constexpr Count chunk_bytes = Count{512} << 20;
/// One row of an HDF5 dataset may be this many times as large as its file; all of it, `free_unstored_bytes` more.
inline constexpr double compression = 10'000;
inline constexpr double free_unstored_bytes = 0x1p36;
/// Gaps may make a recording this many times as long as what is stored, and `free_gap_rows` longer still.
inline constexpr double stretch = 100;
inline constexpr double free_gap_rows = 1 << 20;

}  // namespace skymill::limits
