#pragma once

#include "coll/team.hpp"
#include "engine/progress/task.hpp"
#include "engine/protocol/direct_receive.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"

#include <optional>

namespace tutti::coll {

/// A longer copy of a process's own block follows the posting of its receives, so that their senders need not wait for
/// it.
inline constexpr Count short_copy_bytes = 16 * kib;

/// One send and one receive, side by side, for a task to await. Small ones are usually over before it would suspend,
/// and then no object of the engine is made.
class [[nodiscard]] Exchange final : public engine::Suspension, private engine::Observer {
public:
    Exchange(Team& team, const Buffer& sent, int to, const Buffer& received, int from);

    bool await_ready() { return (!send_ && !receive_) || settle(); }
    void await_suspend(engine::Task::Handle task) {
        suspended = task;
        observe_unfinished();
    }

private:
    /// Checks the message once it is in. True if both transfers are done.
    bool settle();
    void observe_unfinished();
    void finished() override { schedule(*this); }
    void run() override;

    Team& team_;
    std::optional<engine::Send> send_;
    std::optional<engine::Receive> receive_;
};

inline Exchange Team::send(const Buffer& data, int to) {
    return {*this, data, to, data, nobody};
}

inline Exchange Team::receive(const Buffer& data, int from) {
    return {*this, data, nobody, data, from};
}

inline Exchange Team::exchange(const Buffer& sent, int to, const Buffer& received, int from) {
    return {*this, sent, to, received, from};
}

[[gnu::always_inline]] inline bool Team::try_send(const Buffer& data, int to) {
    return !is_abandoned_ && engine::try_send_at_once(queues(to), tag_, data, digest_);
}

template <typename Use>
[[gnu::always_inline]] inline bool Team::try_read(Count bytes, int from, Use use) {
    engine::MatchQueues& sender = queues(from);
    return !is_abandoned_ && bytes <= sender.peer.fragment_bytes() &&
           engine::try_read_at_once(
               sender, tag_, [&](const engine::Packet& packet) __attribute__((always_inline)) {
                   if (packet.header.digest != digest_ || std::ssize(packet.payload) != bytes) [[unlikely]]
                       return false;
                   use(packet.payload);
                   return true;
               });
}

[[gnu::always_inline]] inline bool Team::try_receive(const Buffer& data, int from) {
    const engine::Payload payload(data);
    return try_read(payload.size(), from, [&](std::span<const std::byte> bytes) { payload.write(0, bytes); });
}

/// Any number of transfers, side by side. Messages between one pair match in the order in which they are added.
class Batch {
public:
    explicit Batch(Team& team) : team_(team) {}
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;

    void send(const Buffer& data, int to);
    void receive(const Buffer& data, int from);
    /// Must be awaited before the batch ends.
    engine::Task finish();

private:
    template <typename Transfer>
    struct Pending : Recycled {
        Transfer transfer;
        ListLink<Pending> link;
    };
    template <typename Transfer>
    using Queue = IntrusiveList<Pending<Transfer>, &Pending<Transfer>::link>;

    Team& team_;
    Queue<engine::Send> sends_;
    Queue<engine::Receive> receives_;
};

} // namespace tutti::coll
