#pragma once

#include <functional>
#include <memory>

#include "core/recording_info.h"
#include "core/stream_info.h"

namespace skymill {

class ResultSink;

/// One output, written in one other program's format.
struct Export {
    /// An output's id, which covers all its parts and datasets, or "id.dataset" for one dataset.
    std::string from;
    std::string format;
    /// Empty for files beside the result, or "-" for standard output.
    std::string to;
};

/// Throws UsageError, with a suggestion, unless `format` is one for tables or for streams, as `is_table` says.
void check_export_format(const std::string& format, bool is_table);

/// The same, and throws UsageError if the export cannot go where `to` says.
void check_export(const Export& wanted, bool is_table);

/// Throws Error if `format` cannot hold such a stream. `with_exports` checks this too; this needs no files.
void check_export_stream(const std::string& format, const StreamInfo& stream);

/// A sink that passes to `result` the outputs for whose id ("series" of the group "series/x2") `keep` is true, and
/// writes `exports` as files of the same publication.
std::unique_ptr<ResultSink> with_exports(std::unique_ptr<ResultSink> result, const std::vector<Export>& exports,
                                         const RecordingInfo& recording,
                                         std::function<bool(const std::string& id)> keep);

}  // namespace skymill
