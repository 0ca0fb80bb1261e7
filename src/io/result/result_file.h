#pragma once

#include <memory>

#include "io/output_sink.h"

namespace skymill {

/// The root attribute `format_version`. It rises only when an older reader would misread the layout.
inline constexpr Count format_version = 1;

/// A sink whose `commit` is two steps, so that other files can appear between them.
class TwoStepSink : public OutputSink {
public:
    /// Writes everything: all that a full disk can fail.
    virtual void finish(const Attributes& attributes) = 0;
    virtual void publish() = 0;

    void commit(const Attributes& attributes) final {
        finish(attributes);
        publish();
    }
};

/// A result file, laid out as docs/results.md says; the folders of `path` are made. `commit` throws Error if a stream
/// was given fewer values than it holds. Different streams may be written from different threads. It is a TwoStepSink.
std::unique_ptr<OutputSink> create_result(const std::string& path);

}  // namespace skymill
