#pragma once

#include "engine/progress/lock.hpp"

// The process's one runtime, which MPI and OpenSHMEM share.
namespace tutti::library {

/// It is there before the runtime, for the calls that may precede any start.
inline constinit engine::Lock lock;

/// Each of the two starts the runtime for itself, inside a call. The first start makes it.
void start();
void finish();
/// Is called inside the last finish, while messages can still be sent.
inline void (*before_last_finish)() = nullptr;
/// Whether it runs, and this thread started it. Needs no lock.
bool is_running_from_this_thread();

} // namespace tutti::library
