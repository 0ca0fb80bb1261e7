#pragma once

#include "core/quantity.h"
#include "io/read/format.h"
#include "io/read/hdf5/input_file.h"
#include "io/read/header.h"

namespace skymill {

Opened open_lofar_beamformed(const Hdf5Input& input, const InputSettings& settings);
/// The dipole voltages of the transient buffer boards.
Opened open_lofar_tbb(const Hdf5Input& input, const InputSettings& settings);

/// The attribute `key` in seconds or hertz, by the unit in `key`_UNIT, or by `usual_unit` if there is none; else 0.
inline double lofar_quantity(const Header& header, const std::string& key, const std::string& usual_unit) {
    const std::string unit = header.text(key + "_UNIT");
    return header.number(key).value_or(0) * unit_quantity(unit.empty() ? usual_unit : unit).value;
}

}  // namespace skymill
