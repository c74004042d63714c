#pragma once

#include "base/intrusive_list.hpp"

namespace tutti::engine {

class Peer;

/// Work that progress runs between packets, where it is free to send and to start receives.
class Chore {
public:
    /// Asked on every round of progress until it holds. It must only look.
    virtual bool is_ready() { return true; }
    /// Whether whatever makes it ready rings the doorbell, so that the process may sleep meanwhile.
    virtual bool is_announced() const { return false; }
    /// Called once. The chore is out of the list by then, so it may destroy or schedule itself.
    virtual void run() = 0;

    ListLink<Chore> link;

protected:
    ~Chore() = default;
};

void schedule(Chore& chore);

/// Does whatever can be done without waiting: reads packets, sends those that lacked room, runs chores.
/// True if anything happened. A failure here belongs to no call and leaves transfers half done, so it ends the job.
bool progress() noexcept;

/// For a chore: reads what a peer that has ended left in its ring or on the network, and closes those.
void read_last_packets(Peer& from);

/// Whether any packet is waiting to leave this process.
bool owes_packets();
/// Whether progress has nothing to do until a packet arrives.
bool is_at_rest();

} // namespace tutti::engine
