#include "mpi/probe.hpp"

#include "engine/wait.hpp"
#include "mpi/account.hpp"

namespace tutti::mpi {
namespace {

class MatchedReceiveRequest final : public Request {
public:
    MatchedReceiveRequest(Communicator* on, std::unique_ptr<engine::Arrival> arrival, const Buffer& buffer)
        : Request(transfer_, on, Persistence::once), arrival_(std::move(arrival)), buffer_(buffer),
          layout_(buffer.type) {}

    void cancel() override {}
    void report(Status& status) override {
        if (const auto* on = static_cast<Communicator*>(error_sink()))
            report_receive(transfer_, *on, {buffer_, any_source}, status);
        else
            status = from_proc_null;
    }

private:
    void launch() override {
        if (arrival_)
            transfer_.start(std::move(arrival_), buffer_);
    }

    engine::Receive transfer_;
    std::unique_ptr<engine::Arrival> arrival_;
    Buffer buffer_;
    Ref<const datatype::Datatype> layout_;
};

void require_living_sender(Communicator& on, const engine::Lane* from) {
    if (from && engine::is_lost(from->peer.name()))
        engine::fail_for_loss(from->peer.name());
    if (const std::optional<ProcessName> lost = from ? std::nullopt : on.unacknowledged_sender())
        engine::fail_for_loss(*lost);
}

engine::Arrival* find_arrival(Communicator& on, int rank, int tag, Blocking blocking, Status& status) {
    engine::Lane* from = rank == any_source ? nullptr : &on.lane(rank);
    engine::Arrival* arrival = nullptr;
    const auto look = [&] {
        on.context().require_unrevoked();
        arrival = on.context().find_arrival(from, tag);
        if (!arrival && engine::has_losses()) [[unlikely]]
            require_living_sender(on, from);
        return arrival != nullptr;
    };
    if (blocking == Blocking::yes) {
        const engine::Awaiting awaiting([&] { return account_of_receive(on, rank, tag); });
        engine::wait_until(look);
    } else {
        const bool was_there = look();
        if (!was_there) {
            engine::poll();
            look();
        }
        const bool is_hidden = on.barrier_order().hides(arrival);
        if (is_hidden && was_there)
            engine::progress(); // for the barrier
        if (is_hidden)
            return nullptr;
    }
    if (arrival)
        status = {on.remote()->rank_of(arrival->envelope.source), arrival->envelope.tag, arrival->envelope.bytes};
    return arrival;
}

} // namespace

Message* Message::make_predefined(Index index) {
    return index == static_cast<Index>(PredefinedMessage::mpi_message_no_proc) ? new Message(nullptr, nullptr)
                                                                               : nullptr;
}

Ref<Request> Message::start_receive(const Buffer& buffer) {
    const Inbound wanted{buffer, arrival_ ? on_->remote()->rank_of(arrival_->envelope.source) : proc_null,
                         arrival_ ? arrival_->envelope.tag : any_tag};
    const Ref<Request> request = make_request<MatchedReceiveRequest>(on_.get(), std::move(arrival_), buffer);
    return on_ && on_->is_checked() ? check::watch_receive(request, *on_, wanted) : request;
}

bool probe(Communicator& on, int rank, int tag, Blocking blocking, Status& status) {
    if (rank != proc_null)
        return find_arrival(on, rank, tag, blocking, status) != nullptr;
    status = from_proc_null;
    return true;
}

Ref<Message> matched_probe(Communicator& on, int rank, int tag, Blocking blocking, Status& status) {
    if (rank == proc_null) {
        status = from_proc_null;
        return Message::find(static_cast<Index>(PredefinedMessage::mpi_message_no_proc));
    }
    engine::Arrival* arrival = find_arrival(on, rank, tag, blocking, status);
    return arrival ? make_ref<Message>(&on, on.context().take_arrival(*arrival)) : nullptr;
}

} // namespace tutti::mpi
