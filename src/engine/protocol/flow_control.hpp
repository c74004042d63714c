#pragma once

#include "engine/match/unexpected_message.hpp"
#include "engine/progress/progress.hpp"

#include <chrono>
#include <optional>
#include <string>

namespace tutti::engine {

class Channel;

enum class Idleness : std::uint8_t { waiting, polling };

/// Bounds the memory of a channel's unexpected messages. The open channels have equal shares of the limit.
///
/// Past the limit a process is congested: its senders announce even small messages, and so wait for their receives.
/// That stops a flood, but also a program that relies on buffering. So a process that gets nowhere while it holds
/// senders back raises its limit, as far as its memory allows, and fetches their messages.
class FlowControl final : private DeferredTask {
public:
    /// Senders on this node read `congested`.
    FlowControl(Channel& channel, std::atomic<bool>& congested);

    /// Counts memory taken for a message or, if negative, given back.
    void account(Peer& sender, Count bytes);
    Count held_bytes() const { return held_; }
    /// Precedes the end of a peer, which is then owed no news of congestion.
    void forget_sender(Peer& sender) { std::erase(told_of_congestion_, &sender); }

    /// For a message that was announced only because of congestion, until it is received, fetched or dropped.
    void add_held_back(UnexpectedMessage& message);
    void remove_held_back(UnexpectedMessage& message);
    bool holds_senders_back() const { return !held_back_.empty(); }

    /// Follows a round of progress that found nothing.
    void note_idleness(Idleness idleness) {
        if (may_raise_limit()) [[unlikely]]
            raise_limit_if_stuck(idleness);
    }
    /// Whether that will in time let a sender go on.
    bool may_raise_limit() const { return holds_senders_back() && held_ <= share_of(ceiling()); }
    /// For a report of a hang.
    std::string hint() const;

    /// The held-back messages that are being fetched.
    int prefetches = 0;

private:
    /// Since when the channel has been idle without getting below that many bytes.
    struct Standstill {
        std::chrono::steady_clock::time_point since;
        Count held;
    };

    Count ceiling() const;
    Count share_of(Count bytes) const;
    Count limit() const;
    bool is_congested() const { return congested_.load(std::memory_order_relaxed); }
    void set_congested(bool congested);
    void raise_limit_if_stuck(Idleness idleness);

    // The task fetches the messages that were held back, once there is room.
    bool can_fetch() const;
    ChannelSet channels() const override;
    bool is_announced() const override { return true; }
    bool is_ready() override { return held_back_.empty() || can_fetch(); }
    void run() override;

    Channel& channel_;
    std::atomic<bool>& congested_;
    Count held_ = 0;
    int doublings_ = 0;
    bool is_scheduled_ = false;
    /// Zero until it is first needed.
    mutable Count memory_share_ = 0;
    std::vector<Peer*> told_of_congestion_;
    IntrusiveList<UnexpectedMessage, &UnexpectedMessage::held_back_link> held_back_;
    std::optional<Standstill> standstill_;
};

} // namespace tutti::engine
