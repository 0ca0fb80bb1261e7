#pragma once

#include "scheduler/uploader.h"
#include "stages/operator.h"

namespace skymill {

/// Turns stored samples into a stream's numbers, on the device. Samples that are not finite become NaN.
class Unpacker {
public:
    Unpacker(Device& device, const SampleFormat& format);

    /// Fills `out`, which is to hold the part `box` of `block`. Its missing samples within `counted`, boxes of
    /// the recording that do not overlap, add to the count.
    void unpack(const Uploader::Block& block, const Box& box, const View& out, Layout layout,
                const std::vector<Box>& counted);

    struct Tally {
        Count missing = 0;
        /// A finite sample was too large for single precision.
        bool overflowed = false;
    };
    /// Waits for the device.
    Tally tally();

private:
    void convert(const Uploader::Block& block, const Box& box, const View& out, Layout layout, bool counted);
    void mark_missing(const Box& missing, const Box& box, const View& out, Layout layout);
    ProgramSource program(Element element) const;

    Device& device_;
    SampleFormat format_;
    Buffer levels_;
    Buffer counters_;
    Count declared_missing_ = 0;
};

}  // namespace skymill
