#pragma once

namespace skymill {

/// From here on, SIGINT and SIGTERM only ask the run to stop; a second one ends the process at once.
void catch_stop_signals();

/// Asks the run to stop, as the signal `number` would.
void request_stop(int number);

/// The signal that asked the run to stop, or 0. Long loops and blocking reads poll it.
int stop_signal();

}  // namespace skymill
