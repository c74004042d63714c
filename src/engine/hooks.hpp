#pragma once

#include "engine/progress/wait.hpp"
#include "engine/protocol/protocol.hpp"

namespace tutti::engine {

class Peer;

/// How the layer that deals with failures and hangs watches the engine. The first three run with the lock of channel
/// 0, which is the only one where failures are survived or other jobs are met; the rest with every channel's.
class Hooks {
public:
    virtual ~Hooks() = default;

    /// Precedes the making of a peer, if failures are survived. False if its whole job is gone.
    virtual bool on_new_peer(JobId /*job*/) { return true; }
    virtual void on_agreement_packet(Peer& /*from*/, const Packet& /*packet*/) {}
    /// A peer has let go of this process. This comes in the midst of reading a packet.
    virtual void on_disconnect() {}

    /// An idle epoch is a stretch of time in which nothing happens. This ends the last one.
    virtual void on_idle_epoch() {}
    /// Comes between two looks of a long wait. True if it needs another look before any sleep.
    virtual bool on_idle_wait(Wakeup /*wakeup*/) { return false; }
    virtual void on_sleep() {}
    /// Follows a fruitless look by a call that does not wait.
    virtual void on_idle_poll() {}
};

} // namespace tutti::engine
