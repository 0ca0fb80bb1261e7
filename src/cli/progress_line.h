#pragma once

#include "batch/batch.h"

namespace skymill {

/// Progress on standard error: a bar that is redrawn on a terminal, and a line now and then elsewhere.
class ProgressLine {
public:
    ProgressLine();

    bool on_terminal() const { return on_terminal_; }
    void show(const Progress& progress);
    /// Makes room for a message.
    void clear();

private:
    bool on_terminal_;
    bool drawn_ = false;
    double last_line_ = 0;
};

/// "1.2 GiB/s"
std::string format_rate(Count bytes, double seconds);

}  // namespace skymill
