#pragma once

#include "base/process_name.hpp"
#include "os/shared_arena.hpp"

#include <string_view>

namespace tutti::bootstrap {

/// The processes of one job that share this process's node, and the memory that they share.
class NodeShare {
public:
    int size() const;
    /// A process's place among them, from 0, or -1 if it runs on another node.
    int slot_of(int rank) const;
    os::SharedArena& arena();
};

/// Who this process is and who else is there. It is found on first use and lasts as long as the process.
class Job {
public:
    static Job& current();

    ProcessName self() const;
    int size() const;
    /// Which of the launcher's colon-separated programs this is.
    int app_number() const;
    /// Whether this node runs more of our processes than affinity and cgroup give them CPUs.
    bool is_crowded() const;

    /// This job's share of the node or, attached on first use, another job's. Null if it has no process here.
    NodeShare* node_share(JobId job);

    /// Tell the launcher whether an exit now would be an exit without finalize. The pair may repeat.
    void announce_started();
    void announce_finished();
    /// Ends the whole job with `status`. However many ranks abort, the launcher prints the first one's message alone.
    [[noreturn]] void abort(int status, std::string_view message);
};

} // namespace tutti::bootstrap
