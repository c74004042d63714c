#pragma once

#include "mpi/p2p/receive.hpp"
#include "mpi/wait_detail.hpp"

namespace tutti::mpi {

class ReceiveRequest final : public Request, public engine::Subject {
public:
    [[gnu::always_inline]] ReceiveRequest(Communicator& on, const Inbound& wanted, Persistence persistence)
        : Request(transfer_, &on, persistence, on.channel()), wanted_(wanted), layout_(wanted.buffer.type) {}

    /// As start() does, for a sender whose match queues are at hand.
    [[gnu::always_inline]] void start_from(engine::MatchQueues& queues, int tag, const engine::Payload& payload) {
        activate();
        transfer_.start(queues, tag, payload);
        overlap_if_long(payload.size());
    }

    void cancel() override { races::is_on ? races::cancel(transfer_) : transfer_.cancel(); }
    std::optional<ProcessName> stalled_by() const override { return stall_of(transfer_, communicator(), wanted_); }
    void report(Status& status) override {
        // Most messages come from a known source and fill their buffer, which leaves nothing to check.
        if (const engine::Envelope& came = transfer_.envelope();
            wanted_.rank >= 0 && came.bytes == transfer_.capacity())
            status = {wanted_.rank, came.tag, came.bytes};
        else
            report_receive(transfer_, communicator(), wanted_, status);
    }
    WaitDetail wait_detail() const override;

private:
    void launch() override {
        begin_receive(transfer_, communicator(), wanted_);
        overlap_if_long(transfer_.capacity());
    }
    void overlap_if_long(Count bytes) {
        if (bytes > engine::overlap_bytes) [[unlikely]]
            overlap();
    }
    Communicator& communicator() const { return static_cast<Communicator&>(*error_sink()); }

    Inbound wanted_;
    Ref<const datatype::Datatype> layout_;
    engine::Receive transfer_;
};

[[gnu::always_inline]] inline Ref<Request> request_receive(Communicator& on, const Inbound& wanted,
                                                           Persistence persistence) {
    if (persistence == Persistence::persistent || !on.is_direct(wanted.rank)) {
        // The copy keeps `wanted` in registers on the way below.
        const Inbound copy{{wanted.buffer.base, wanted.buffer.count, wanted.buffer.type}, wanted.rank, wanted.tag};
        return on.is_checked() ? check::request_receive(on, copy, persistence)
                               : make_receive_request(on, copy, persistence);
    }
    engine::MatchQueues& queues = on.queues(wanted.rank);
    const engine::Payload payload(wanted.buffer);
    auto* made = new ReceiveRequest(on, wanted, persistence);
    Ref<Request> request(made);
    made->start_from(queues, wanted.tag, payload);
    return request;
}

} // namespace tutti::mpi
