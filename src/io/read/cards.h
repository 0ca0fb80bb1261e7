#pragma once

#include <optional>

#include "io/read/header.h"

namespace skymill {

inline constexpr Count card_bytes = 80;

/// Adds the `KEY = value` cards of a FITS or GUPPI header to `fields`. Returns the bytes up to and with the END card,
/// or nothing if `bytes` end, or stop being text, before it.
std::optional<Count> parse_cards(std::string_view bytes, Attributes& fields);

/// The MJD `delay` seconds after the start of the scan, from the cards STT_IMJD, STT_SMJD and STT_OFFS.
std::optional<Epoch> mjd_in_scan(const Header& header, double delay);

}  // namespace skymill
