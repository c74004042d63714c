#include "mpi/p2p/probe.hpp"

#include "engine/progress/wait.hpp"
#include "mpi/wait_detail.hpp"

namespace tutti::mpi {
namespace {

class MatchedReceiveRequest final : public Request {
public:
    MatchedReceiveRequest(Communicator* on, std::unique_ptr<engine::UnexpectedMessage> unexpected, const Buffer& buffer)
        : Request(transfer_, on, Persistence::once, on ? on->channel() : 0), unexpected_(std::move(unexpected)),
          buffer_(buffer), layout_(buffer.type) {}

    void cancel() override {}
    void report(Status& status) override {
        if (const auto* on = static_cast<Communicator*>(error_sink()))
            report_receive(transfer_, *on, {buffer_, any_source}, status);
        else
            status = from_proc_null;
    }

private:
    void launch() override {
        if (unexpected_)
            transfer_.start(std::move(unexpected_), buffer_);
    }

    engine::Receive transfer_;
    std::unique_ptr<engine::UnexpectedMessage> unexpected_;
    Buffer buffer_;
    Ref<const datatype::Datatype> layout_;
};

void require_living_sender(Communicator& on, const engine::MatchQueues* from) {
    if (from && engine::is_lost(from->peer.name()))
        engine::fail_for_dead_process(from->peer.name());
    if (const std::optional<ProcessName> lost = from ? std::nullopt : on.unacknowledged_sender())
        engine::fail_for_dead_process(*lost);
}

engine::UnexpectedMessage* look_for_unexpected(Communicator& on, int rank, int tag, Blocking blocking) {
    engine::MatchQueues* from = rank == any_source ? nullptr : &on.queues(rank);
    engine::UnexpectedMessage* unexpected = nullptr;
    const auto look = [&] {
        on.context().require_unrevoked();
        unexpected = on.context().find_unexpected(from, tag);
        if (!unexpected && engine::has_failures()) [[unlikely]]
            require_living_sender(on, from);
        return unexpected != nullptr;
    };
    if (blocking == Blocking::yes) {
        const engine::Awaiting awaiting([&] { return wait_detail_of_receive(on, rank, tag); });
        engine::wait_until(look);
    } else {
        const bool was_there = look();
        if (!was_there) {
            engine::poll();
            look();
        }
        const bool is_hidden = on.barrier_order().hides(unexpected) && !(races::is_on && races::is_shuffled());
        if (is_hidden && was_there)
            engine::progress(); // for the barrier
        if (is_hidden)
            return nullptr;
    }
    return unexpected;
}

engine::UnexpectedMessage* find_unexpected(Communicator& on, int rank, int tag, Blocking blocking, Status& status) {
    const auto look = [&](int from, Blocking how) { return look_for_unexpected(on, from, tag, how); };
    engine::UnexpectedMessage* unexpected =
        races::is_on ? races::probe(on, rank, tag, blocking, look) : look(rank, blocking);
    if (unexpected)
        status = {on.remote()->rank_of(unexpected->envelope.source), unexpected->envelope.tag,
                  unexpected->envelope.bytes};
    return unexpected;
}

} // namespace

Message* Message::make_predefined(Index index) {
    return index == static_cast<Index>(PredefinedMessage::mpi_message_no_proc) ? new Message(nullptr, nullptr)
                                                                               : nullptr;
}

Ref<Request> Message::start_receive(const Buffer& buffer) {
    const Inbound wanted{buffer, unexpected_ ? on_->remote()->rank_of(unexpected_->envelope.source) : proc_null,
                         unexpected_ ? unexpected_->envelope.tag : any_tag};
    const Ref<Request> request = make_request<MatchedReceiveRequest>(on_.get(), std::move(unexpected_), buffer);
    return on_ && on_->is_checked() ? check::watch_receive(request, *on_, wanted) : request;
}

bool probe(Communicator& on, int rank, int tag, Blocking blocking, Status& status) {
    if (rank != proc_null)
        return find_unexpected(on, rank, tag, blocking, status) != nullptr;
    status = from_proc_null;
    return true;
}

Ref<Message> matched_probe(Communicator& on, int rank, int tag, Blocking blocking, Status& status) {
    if (rank == proc_null) {
        status = from_proc_null;
        return Message::find(static_cast<Index>(PredefinedMessage::mpi_message_no_proc));
    }
    engine::UnexpectedMessage* unexpected = find_unexpected(on, rank, tag, blocking, status);
    return unexpected ? make_ref<Message>(&on, on.context().take_unexpected(*unexpected)) : nullptr;
}

} // namespace tutti::mpi
