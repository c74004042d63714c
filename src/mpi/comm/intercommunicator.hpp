#pragma once

#include "mpi/comm/communicator.hpp"

#include <functional>
#include <string_view>

namespace tutti::mpi {

/// Where a group's leader meets the other group's.
struct Bridge {
    ProcessName other_leader;
    /// Both leaders name the same.
    std::uint64_t occasion = 0;
    /// The communicator whose revocation ends the meeting, if any.
    const Communicator* peer = nullptr;
};

/// Only the leader calls it, since only there do the arguments count. If it throws, so does the whole group.
using FindBridge = std::function<Bridge()>;

Bridge bridge_over(const Communicator& peer, int other_leader, int tag);
Bridge bridge_to(const Group& remote, int other_leader, std::string_view tag);

/// The leaders swap their groups and broadcast what they learn.
Ref<Communicator> create_intercommunicator(Communicator& local, int leader, const FindBridge& find_bridge);
Ref<Communicator> create_intercommunicator(const Group& local, int leader, std::string_view tag,
                                           const FindBridge& find_bridge);

/// Where both groups pass the same `is_high`, their order is that of whole_group().
Ref<Communicator> merge(Communicator& inter, bool is_high);

} // namespace tutti::mpi
