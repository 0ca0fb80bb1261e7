#pragma once

#include <optional>
#include <string>

#include "astro/epoch.h"
#include "io/read/header.h"

// What the cards of a GUPPI RAW block mean, for each of the recorders that write them.

namespace skymill {

/// Whether the samples are half floats, which `guppi_samples` gives as 16-bit integers.
bool has_half_floats(const Header& header);

/// Throws Error, naming the card, for samples that are not read.
SampleFormat guppi_samples(const Header& header, const std::string& name);

/// The bits of samples that one step of PKTIDX stands for, by PKTSIZE; 0 if it is not given.
double guppi_packet_bits(const Header& header);

/// The start of the block that has this header. One step of PKTIDX is `packet_rows` samples, or 0 if that is unknown.
std::optional<Epoch> guppi_start(const Header& header, double packet_rows);

/// The first card that makes the samples of a `later` block mean something else than those of the `first`; or null.
const char* changed_guppi_card(const Header& first, const Header& later);

}  // namespace skymill
