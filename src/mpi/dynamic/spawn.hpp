#pragma once

#include "mpi/comm/communicator.hpp"

#include <functional>

namespace tutti::runtime {
struct SpawnItem;
}

namespace tutti::mpi {

/// Only the root calls it, since only there do the arguments count. If it throws, so does the whole group.
using ListPrograms = std::function<std::vector<runtime::SpawnItem>()>;

/// Collective. `errors` gets the fate of each process that was asked for, even if the spawn fails and this throws.
Ref<Communicator> spawn(Communicator& on, int root, const ListPrograms& list_programs, std::vector<ErrorClass>& errors);

/// In a spawned job, makes the intercommunicator to its parents. Collective.
void meet_parent(Communicator& world);
/// Null in a job that was not spawned, and once the program has freed it.
Communicator* parent_communicator();

} // namespace tutti::mpi
