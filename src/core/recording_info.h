#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/attributes.h"
#include "core/axis.h"
#include "core/observation.h"

namespace skymill {

/// Little-endian. Under 8 bits, the first sample of a byte is in its lowest bits.
enum class SampleType { uint1, uint2, uint4, uint8, int8, uint16, int16, int24, uint32, int32, float32, float64 };

Count sample_bits(SampleType type);
std::string_view sample_type_name(SampleType type);

/// How a reader hands samples over. They cross the bus like this and are unpacked on the device.
struct SampleFormat {
    SampleType type = SampleType::float32;
    bool complex = false;  ///< Real and imaginary parts alternate.
    /// For unsigned types of up to 8 bits: the value of each code, where that is not the code itself.
    std::vector<float> levels;

    Count bits() const { return sample_bits(type) * (complex ? 2 : 1); }
    Count bytes(Count samples) const { return ceil_div(samples * bits(), 8); }
};

/// The positions of a recording's axes.
enum RecordingAxis { time_axis, beam_axis, pol_axis, channel_axis };

/// What is in a recording, known once its header is read.
struct RecordingInfo {
    std::string format;  ///< "SIGPROC", "filterbank HDF5"
    SampleFormat samples;
    /// `time` (s), `beam`, `pol`, `channel` (MHz). `time` and `channel` have no unit where the file does not say.
    /// `time` has `unknown_length` for a pipe, which can be read only once and in order.
    std::vector<Axis> axes;
    Observation observation;
    Attributes header;  ///< As the file has it.
    std::vector<std::string> warnings;
    /// Reads are cheapest when they start and end at multiples of this many rows.
    Count chunk_rows = 1;
    /// Every file that the samples or the header come from.
    std::vector<std::string> files;

    /// One of the files that were named, and the rows that it holds.
    struct Part {
        std::string path;
        Range rows;
        /// False where a reader that knows only the format's basics would find other samples in it, or none.
        bool as_declared = true;
    };
    /// In order of time; several if they were joined. With `input`, the keys that were given, they open it again.
    std::vector<Part> parts;
    std::map<std::string, std::string> input;

    Count rows() const { return axes[time_axis].length; }
    Count row_size() const { return axes[beam_axis].length * axes[pol_axis].length * axes[channel_axis].length; }
};

}  // namespace skymill
