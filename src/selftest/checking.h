#pragma once

#include <list>

#include "io/memory.h"

namespace skymill {

/// A MemorySink for which a value that is written twice, or not at all, is an Error.
class CheckingSink : public MemorySink {
public:
    StreamSink& add_stream(const std::string& group, const std::string& name, const StreamInfo& info) override;
    void commit(const Attributes& root) override;

private:
    struct Writer final : StreamSink {
        Writer(std::string stream, StreamSink& kept, const StreamInfo& shape)
            : name(std::move(stream)), sink(kept), info(shape) {}
        void write(const Box& box, std::span<const std::byte> values) override;

        std::string name;
        StreamSink& sink;
        const StreamInfo& info;
        std::vector<bool> written;
    };

    std::list<Writer> checks_;
};

/// Four axes: samples 1 ms apart from MJD 60000, in channels that fall from 1500 MHz by 1 MHz.
RecordingInfo plain_recording(Count times, Count beams, Count pols, Count channels, bool complex = false);

/// |values - reference| / |reference|. Infinite if they differ in size or in where they are NaN.
double relative_rms(const std::vector<double>& values, const std::vector<double>& reference);

}  // namespace skymill
