#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "core/box.h"
#include "core/recording_info.h"

namespace skymill {

/// What a pipeline's `input:` map supplies or overrides: each key with its text. A list is its items, comma-separated.
using InputOptions = std::map<std::string, std::string>;

/// Throws UsageError, with a suggestion, for an unknown key or a value that is wrong whatever the recording.
void check_input_option(const std::string& key, const std::string& value);

/// One recording, in any format.
class Reader {
public:
    struct Delivery {
        /// Fewer than were asked for only at the end of a pipe, or when a stop ends it.
        Count rows = 0;
        /// Parts with no valid samples, in the recording's own indices. Their bytes may be anything.
        std::vector<Box> missing;
        /// Faults met on the way, such as a pipe that ends in mid-sample.
        std::vector<std::string> warnings;
    };

    virtual ~Reader() = default;

    virtual const RecordingInfo& info() const = 0;

    /// Writes the samples of `box` (time, beam, pol, channel) to `into` as one dense array in `info().samples`,
    /// starting at bit 0. Several threads call this at once, except on a pipe, where calls come one at a time with
    /// rising times (rows that are skipped are discarded). Throws Error on damage.
    virtual Delivery read(const Box& box, std::span<std::byte> into) = 0;
};

/// Recognises the format by content. "-" is standard input. Throws Error naming the file, the cause and the remedy.
/// `stop` ends a pipe as if its writer had.
std::unique_ptr<Reader> open_recording(const std::string& path, const InputOptions& options = {},
                                       const std::stop_token& stop = {});

}  // namespace skymill
