#pragma once

namespace halostep {

/// From now on SIGINT, SIGTERM and SIGUSR1 only ask the run to stop. A second SIGINT ends it at
/// once.
void catch_stop_signals();
bool stop_was_asked();

}  // namespace halostep
