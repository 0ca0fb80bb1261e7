#pragma once

#include <functional>
#include <memory>

#include "core/recording_info.h"
#include "core/stream_info.h"
#include "core/table.h"
#include "io/export/export.h"

namespace skymill {

class ResultSink;

/// Throws UsageError, with a suggestion, unless the format is one for tables or for streams, as `is_table` says. It
/// also throws if the export cannot go where `to` says.
void check_export(const Export& wanted, bool is_table);

/// Throws UsageError if `format` is for another kind of table.
void check_export_table(const std::string& format, const TableType& table);

/// Throws Error if `format` cannot hold such a stream. `with_exports` checks this too; this needs no files.
void check_export_stream(const std::string& format, const StreamInfo& stream);

/// A sink that passes to `result` the outputs for whose id ("series" of the group "series/x2") `keep` is true, and
/// writes `exports` as files of the same publication. What came through a pipe cannot be had again, so a capture does
/// not fail when the program that takes its export ends, as Ctrl-C makes it do: `on_closed_pipe` gets the message
/// instead.
std::unique_ptr<ResultSink> with_exports(std::unique_ptr<ResultSink> result, const std::vector<Export>& exports,
                                         const RecordingInfo& recording,
                                         std::function<bool(const std::string& id)> keep,
                                         std::function<void(const std::string&)> on_closed_pipe = {});

}  // namespace skymill
