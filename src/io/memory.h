#pragma once

#include <map>

#include "io/output_sink.h"
#include "io/read/reader.h"

namespace skymill {

/// A recording that is already in memory.
class MemoryReader : public Reader {
public:
    /// `bytes` is the dense array [time, beam, pol, channel] in `info.samples`. It is not copied, and must outlive this
    /// object. The samples in the boxes `missing` count as missing. Throws UsageError if `info` does not describe it.
    MemoryReader(RecordingInfo info, std::span<const std::byte> bytes, std::vector<Box> missing = {});

    const RecordingInfo& info() const override { return info_; }
    Delivery read(const Box& wanted, std::span<std::byte> into) override;

private:
    RecordingInfo info_;
    Box whole_;
    std::span<const std::byte> bytes_;
    std::vector<Box> missing_;
};

/// Keeps the outputs of one run in memory.
class MemorySink : public OutputSink {
public:
    struct Stream {
        StreamInfo info;
        /// The dense array, in `info.element`.
        std::vector<std::byte> bytes;

        /// The same, widened to double. The parts of complex values alternate.
        std::vector<double> values() const;
    };

    StreamSink& add_stream(const std::string& group, const std::string& name, const StreamInfo& info) override;
    void add_rows(const std::string& group, const Table& rows) override;
    void add_table(const std::string& group, const Table& table) override { tables[group] = table; }
    void commit(const Attributes& root) override { attributes = root; }

    /// By "group/dataset", as in a result file: "spectrum/data", "stats/median".
    std::map<std::string, Stream> streams;
    /// If the run of a pipe fails, they hold the rows that were found until then.
    std::map<std::string, Table> tables;
    Attributes attributes;

private:
    std::vector<std::unique_ptr<StreamSink>> writers_;
};

}  // namespace skymill
