#pragma once

#include "engine/progress/descriptor_wait.hpp"
#include "mpi/comm/communicator.hpp"

#include <functional>

// What the calls that meet another job have in common.
namespace tutti::mpi {

/// Collective. Only the root calls `make`; every member gets what it returns, or throws what it throws.
std::string ask_root(Communicator& on, int root, const std::function<std::string()>& make);

/// The intercommunicator between `on` and the group that was introduced.
Ref<Communicator> join_introduced(Communicator& on, std::string_view introduction);

} // namespace tutti::mpi
