#pragma once

#include <optional>
#include <stop_token>

#include "core/file.h"

namespace skymill {

/// Standard input, a FIFO or a device, read in order until it ends or a stop is requested.
class PipeInput {
public:
    /// "-" is standard input. Messages call it `name`.
    PipeInput(const std::string& path, const std::string& name, std::stop_token stop);

    /// Waits for `count` bytes, and returns how many came: fewer only at the end.
    Count receive(char* into, Count count);
    bool has_ended() const { return ended_; }
    bool was_stopped() const { return stopped_; }

private:
    /// A pipe is locked while it is copied from, so its writer and its reader take turns. Moving its pages to a pipe
    /// of our own copies nothing, and lets both work at once.
    struct Relay {
        File out;
        File in;
    };

    /// As read(2).
    Count read_some(char* into, Count count);

    File pipe_;
    std::stop_token stop_;
    std::optional<Relay> relay_;
    bool ended_ = false;
    bool stopped_ = false;
};

}  // namespace skymill
