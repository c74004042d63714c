#include "engine/progress/absent_peers.hpp"

#include "engine/runtime.hpp"

#include <algorithm>

namespace tutti::engine {
namespace {

void wake_progress_thread(const Peer& peer) {
    peer.shm()->doorbell().progress_thread.wake();
}

} // namespace

void AbsentPeers::add(Peer& peer) {
    if (peer.is_on_network())
        return;
    if (listed_.empty())
        patience_ = {};
    listed_.push_back(&peer);
    peer.replies.is_listed = true;
    peer.replies.has_answered = false;
}

bool AbsentPeers::is_any_reply_owed() const {
    return std::ranges::any_of(listed_, [](const Peer* peer) { return peer->replies.owed > 0; });
}

void AbsentPeers::wake_silent() {
    using namespace std::chrono_literals;
    // A prompt reply comes within these, and so seldom waits behind a reading of the clock.
    constexpr unsigned untimed_rounds = 32;
    constexpr std::chrono::nanoseconds longest_patience = 4ms;
    constexpr Count bytes_per_nanosecond = 4;

    // Where processes take turns on a CPU, a silent peer is usually just waiting for its turn.
    const bool is_oversubscribed = channel_.runtime().job().is_oversubscribed();
    if (!is_oversubscribed && ++rounds_ % untimed_rounds != 0)
        return;
    const auto now = std::chrono::steady_clock::now();
    if (patience_ > 0ns && now < due_)
        return;
    bool has_woken = false;
    std::erase_if(listed_, [&](Peer* peer) {
        if (patience_ > 0ns && !std::exchange(peer->replies.has_answered, false) && peer->replies.owed > 0) {
            wake_progress_thread(*peer);
            has_woken = true;
        }
        return !(peer->replies.is_listed = peer->replies.owed > 0);
    });
    patience_ = has_woken ? std::min(2 * patience_, longest_patience) : is_oversubscribed ? 300us : 20us;
    due_ = now + patience_ + 1ns * (bytes_ / bytes_per_nanosecond);
}

void AbsentPeers::wake_all() {
    channel_.for_each_peer([&](Peer& peer) {
        if (peer.is_on_network())
            return;
        const bool has_news = peer.replies.posted_at_last_wake != peer.operations_posted() &&
                              peer.shm()->doorbell().has_transfers[channel_.index()].load(std::memory_order_relaxed);
        if (has_news)
            peer.replies.posted_at_last_wake = peer.operations_posted();
        if (has_news || peer.replies.owed > 0)
            wake_progress_thread(peer);
    });
}

} // namespace tutti::engine
