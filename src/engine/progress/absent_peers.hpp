#pragma once

#include "engine/peer.hpp"

#include <chrono>

namespace tutti::engine {

/// Wakes the progress threads of the peers that keep a channel waiting. A peer that is inside the library answers
/// sooner than that, so its thread sleeps on. Over a network that thread watches for packets itself.
class AbsentPeers {
public:
    explicit AbsentPeers(Channel& channel) : channel_(channel) {}

    /// For a request that the peer must answer whatever its program does. `bytes` have to be moved first.
    void expect_reply(Peer& from, Count bytes) {
        bytes_ = bytes;
        if (from.replies.owed++ == 0 && !from.replies.is_listed)
            add(from);
    }
    static void count_reply(Peer& from) {
        --from.replies.owed;
        from.replies.has_answered = true;
    }
    /// For a change in shared memory, which counts as sending the peer something.
    static void note_news(Peer& to) { to.replies.posted_at_last_wake = to.operations_posted() - 1; }
    bool is_any_listed() const { return !listed_.empty(); }
    bool is_any_reply_owed() const;
    void forget(Peer& peer) { std::erase(listed_, &peer); }

    /// For each round of progress while any is listed: wakes those that owe replies and have long been silent.
    void wake_silent();
    /// For a wait that has stopped spinning: wakes those that owe replies, and those with long nonblocking operations
    /// that have been sent something since they were last woken.
    void wake_all();

private:
    void add(Peer& peer);

    Channel& channel_;
    std::vector<Peer*> listed_;
    Count bytes_ = 0;
    unsigned rounds_ = 0;
    std::chrono::nanoseconds patience_{};
    std::chrono::steady_clock::time_point due_;
};

} // namespace tutti::engine
