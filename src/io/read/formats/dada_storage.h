#pragma once

#include "io/read/flat_reader.h"
#include "io/read/header.h"

// How PSRDADA samples are stored. The header leaves much of that to each instrument; DSPSR's unpackers are the source.

namespace skymill {

/// NANT or NBEAM, where the file holds that many side by side; else 1. Throws Error if that cannot be told.
Count dada_beams(const Header& header, const InputSettings& settings, const std::string& name);

/// As they lie in the file. Throws Error for a type that is not read.
SampleFormat dada_samples(const Header& header, const std::string& name);

/// The reader of the samples after `offset`. `info` has their shape and `dada_samples`. Throws Error, naming the key,
/// for an instrument or an order that is not read.
Opened open_dada_samples(Source source, Count offset, RecordingInfo info, const InputSettings& settings);

}  // namespace skymill
