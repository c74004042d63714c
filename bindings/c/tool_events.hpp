#pragma once

#include "mpi/communicator.hpp"

namespace tutti::c::tool {

enum class Event : std::uint8_t { communicator_created, communicator_freed };

/// Runs the callbacks that tools have registered, engine::Unlocked.
void announce(Event event, const mpi::Communicator& subject);

} // namespace tutti::c::tool
