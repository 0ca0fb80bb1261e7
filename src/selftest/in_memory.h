#pragma once

#include "io/output_sink.h"
#include "io/read/reader.h"

namespace skymill {

/// A recording that is already in memory, as dense samples in `info.samples`. Under 8 bits, rows are read whole.
class MemoryReader : public Reader {
public:
    /// `bytes` must outlive it. With `as_pipe`, it hides its length.
    MemoryReader(RecordingInfo info, std::span<const std::byte> bytes, bool as_pipe = false,
                 std::vector<Box> missing = {});

    const RecordingInfo& info() const override { return info_; }
    Delivery read(const Box& wanted, std::span<std::byte> into) override;

private:
    RecordingInfo info_;
    std::vector<Count> shape_;
    std::span<const std::byte> bytes_;
    std::vector<Box> missing_;
};

/// Keeps a run's outputs, widened to double. A value that is written twice, or not at all, is an Error.
class MemorySink : public OutputSink {
public:
    struct Stream {
        StreamInfo info;
        /// The parts of complex values alternate.
        std::vector<double> values;
    };

    StreamSink& add_stream(const std::string& group, const std::string& name, const StreamInfo& info) override;
    void add_table(const std::string& group, const Table& table) override { tables[group] = table; }
    void commit(const Attributes& root) override;

    /// By "group/dataset".
    std::map<std::string, Stream> streams;
    std::map<std::string, Table> tables;
    Attributes attributes;

private:
    std::vector<std::unique_ptr<StreamSink>> writers_;
};

std::vector<Count> lengths_of(const std::vector<Axis>& axes);

/// Four axes: samples 1 ms apart from MJD 60000, in channels that fall from 1500 MHz by 1 MHz.
RecordingInfo plain_recording(Count times, Count beams, Count pols, Count channels, bool complex = false);

/// |values - reference| / |reference|. Infinite if they differ in size or in where they are NaN.
double relative_rms(const std::vector<double>& values, const std::vector<double>& reference);

}  // namespace skymill
