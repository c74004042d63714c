#pragma once

// The engine runs while MPI or OpenSHMEM does, and can start again afterwards.
namespace tutti::engine {

/// Each of the two starts it for itself.
void start();
/// The last to call this leaves no thread of the engine's behind.
void finish();

/// How many of them are running.
int model_count();
inline bool is_running() {
    return model_count() > 0;
}
/// Whether it runs, and this thread started it. Needs no lock.
bool is_running_from_this_thread();

} // namespace tutti::engine
