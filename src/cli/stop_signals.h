#pragma once

#include <stop_token>

namespace skymill {

/// From here on, SIGINT, SIGTERM and SIGHUP only ask for a stop, through the token that it returns. A later SIGINT or
/// SIGTERM ends the process at once. Under `nohup`, SIGHUP stays ignored. Call it once.
std::stop_token catch_stop_signals();

/// The signal that asked for the stop, or 0.
int caught_signal();

}  // namespace skymill
