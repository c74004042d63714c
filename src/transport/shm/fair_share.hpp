#pragma once

#include <algorithm>
#include <bitset>

namespace tutti::transport::shm {

/// Deficit round robin between the inbox and the rings. The inbox's senders share one queue's turn, so while it has a
/// backlog, a ring gets only as many packets as each of those got.
class FairShare {
public:
    void note_inbox_sender(int rank) { heard_[static_cast<unsigned>(rank) % told_apart] = true; }

    /// How many packets each ring may deliver, after a turn in which the inbox delivered `packets` and was not emptied.
    [[gnu::noinline]] int ring_quota_after(int packets) {
        const int senders_now = static_cast<int>(heard_.count());
        const int senders = std::max({1, senders_now, senders_before_});
        if ((packets_in_window_ += packets) >= window) {
            senders_before_ = senders_now;
            packets_in_window_ = 0;
            heard_.reset();
        }
        deficit_ += packets;
        const int quota = deficit_ / senders;
        deficit_ %= senders;
        return quota;
    }

private:
    static constexpr unsigned told_apart = 1024;
    /// A sender that was silent for two windows of so many packets no longer counts.
    static constexpr int window = 8 * told_apart;

    std::bitset<told_apart> heard_;
    int senders_before_ = 0;
    int packets_in_window_ = 0;
    int deficit_ = 0;
};

} // namespace tutti::transport::shm
