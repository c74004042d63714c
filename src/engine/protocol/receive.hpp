#pragma once

#include "engine/match/context.hpp"
#include "engine/peer.hpp"
#include "engine/progress/activity.hpp"

namespace tutti::engine {

/// Is told when a receive has its envelope, which can be in the midst of reading a packet.
class MatchObserver {
public:
    virtual void matched(const Receive& receive) = 0;

protected:
    ~MatchObserver() = default;
};

/// A buffer that waits for a message. It is done when the message is in it, and may then be started again.
class Receive final : public Activity, private TagEntry {
public:
    /// Takes the oldest matching message, or waits in line for one. Null queues stand for any source.
    [[gnu::always_inline]] void start(Context& context, MatchQueues* from, int wanted_tag, const Payload& payload) {
        prepare(payload);
        if (context.is_troubled() && refuse(context, from, wanted_tag)) [[unlikely]]
            return;
        if (UnexpectedMessage* unexpected = context.find_unexpected(from, wanted_tag)) {
            accept(context.take_unexpected(*unexpected));
            return;
        }
        tag = wanted_tag;
        stamp = context.next_stamp();
        queue_ = from ? &from->posted : &context.posted_for_any();
        queue_->push(*this);
    }

    [[gnu::always_inline]] void start(MatchQueues& from, int wanted_tag, const Payload& payload) {
        start(from.context, &from, wanted_tag, payload);
    }

    /// Receives a message that a probe has taken out of its context.
    void start(std::unique_ptr<UnexpectedMessage> unexpected, const Payload& payload) {
        prepare(payload);
        accept(std::move(unexpected));
    }

    /// Receives an announced message that stays in its context; see Prefetch.
    void start(Peer& from, const Notice& rts, const Payload& payload);
    /// For a receive that has matched a message: here is all of its data.
    void finish_with(std::span<const std::byte> data);

    /// For this start and all later ones.
    void observe_matches(MatchObserver& observer) { match_observer_ = &observer; }

    /// Finishes the receive at once, unless it has been matched.
    void cancel();
    static void cancel_all(TagQueue& posted);
    /// Whether it is done without a whole message. Its envelope then has a size that no message has.
    bool is_cancelled() const { return cancelled_; }
    bool is_unmatched() const { return queue_ != nullptr; }

    /// Finishes the receive as cancelled, with the lost sender, if there is one, in its envelope.
    void lose(ProcessName from);
    /// The same, but the caller finishes it.
    void note_dead_rank(ProcessName from);
    static void lose_all(MatchQueues& from);
    bool has_lost_sender() const { return cancelled_ && envelope_.source != ProcessName{}; }

    /// The message's size is the sender's. What did not fit the buffer has been dropped.
    const Envelope& envelope() const { return envelope_; }
    const Payload& payload() const { return payload_; }
    Count capacity() const { return payload_.size(); }
    bool is_truncated() const { return envelope_.bytes > payload_.size(); }

    /// Gives an envelope to the oldest receive that waits for it. False if there is none.
    [[gnu::always_inline]] static bool try_match(Peer& from, const Packet& packet) {
        const Header& header = packet.header;
        MatchQueues& queues = queues_of(from, header.context);
        TagEntry* entry =
            TagQueue::older(queues.posted.find(header.tag), queues.context.posted_for_any().find(header.tag));
        if (!entry)
            return false;
        auto& receive = static_cast<Receive&>(*entry);
        std::exchange(receive.queue_, nullptr)->erase(*entry);
        receive.envelope_ = {from.name(), header.tag, header.digest, std::ssize(packet.payload)};
        receive.tell_of_match();
        if (header.kind == PacketKind::whole) [[likely]] {
            receive.payload_.write_what_fits(0, packet.payload);
            receive.finish();
        } else {
            receive.accept_opening(from, packet);
        }
        return true;
    }
    /// Keeps an envelope that has no receive yet.
    static void keep_unexpected(Peer& from, const Packet& packet);
    static void on_more(Peer& from, const Packet& packet);
    static void on_withdraw(Peer& from, const Packet& packet);

private:
    void prepare(const Payload& payload) {
        begin();
        payload_ = payload;
        arrived_ = 0;
        cancelled_ = false;
    }

    [[gnu::always_inline]] void tell_of_match() const {
        if (match_observer_) [[unlikely]]
            match_observer_->matched(*this);
    }

    /// True if it has finished the receive, which no message could have.
    bool refuse(Context& context, MatchQueues* from, int wanted_tag);
    [[gnu::always_inline]] static MatchQueues& queues_of(Peer& from, ContextId id) {
        if (!from.recent_queues || from.recent_queues->id != id) [[unlikely]]
            look_up_queues(from, id);
        return *from.recent_queues;
    }
    static void look_up_queues(Peer& from, ContextId id);
    void accept_opening(Peer& from, const Packet& packet);
    void accept(std::unique_ptr<UnexpectedMessage> unexpected);
    void accept_eager(Peer& from, std::span<const std::byte> first_piece);
    /// True if that was the message's last piece.
    bool store(std::span<const std::byte> piece);

    Payload payload_;
    Envelope envelope_;
    Count arrived_ = 0;
    /// Set while the receive is unmatched.
    TagQueue* queue_ = nullptr;
    MatchObserver* match_observer_ = nullptr;
    bool cancelled_ = false;
};

} // namespace tutti::engine
