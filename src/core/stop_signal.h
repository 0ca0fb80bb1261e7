#pragma once

namespace skymill {

/// From here on, SIGINT, SIGTERM and SIGHUP only ask the run to stop. A later SIGINT or SIGTERM ends the process at
/// once. Under `nohup`, SIGHUP stays ignored.
void catch_stop_signals();

/// Asks the run to stop, as the signal `number` would.
void request_stop(int number);

/// The signal that asked the run to stop, or 0. Long loops and blocking reads poll it.
int stop_signal();

}  // namespace skymill
