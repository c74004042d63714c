#pragma once

#include "mpi/comm/communicator.hpp"
#include "mpi/status.hpp"

#include <string_view>

// The ways to make a communicator from a parent or a group. Each gives null to a process that is left out. The result
// has its parent's session and error handler.
namespace tutti::mpi {

Ref<Communicator> make_child(const Communicator& parent, Members local, Members remote, engine::ContextId id,
                             engine::Channel& channel = engine::main_channel());

/// Ids need no agreement, but other libraries' do, and so programs rely on no member leaving a blocking constructor
/// before all have entered it. One that has no such step of its own takes this one.
void wait_for_members(Communicator& of);

/// The same groups in a new context, with no topology or attributes. Sends nothing unless it is blocking.
Ref<Communicator> clone(Communicator& parent, Blocking blocking);
/// The same, with the topology and whatever attributes their callbacks copy.
Ref<Communicator> duplicate(Communicator& parent, Blocking blocking);

inline constexpr std::int64_t no_colour = -1;
/// One allgather of 16 bytes a process.
Ref<Communicator> split_by_colour(Communicator& parent, std::int64_t colour, int key);

/// Collective over an intracommunicator, whose processes pass the same or disjoint subsets. One barrier, and
/// no checks.
Ref<Communicator> make_subset(Communicator& parent, const Members& subset);
/// MPI_Comm_create.
Ref<Communicator> create(Communicator& parent, const Members& subset);

/// These two are collective over the members alone, and take one broadcast and a barrier.
Ref<Communicator> create_among(Communicator& parent, const Members& subset, int tag);
Ref<Communicator> create_from_group(const Group& group, std::string_view tag);

/// A hash of a string tag, the same in every process.
std::uint64_t hash_tag(std::string_view tag);

} // namespace tutti::mpi
