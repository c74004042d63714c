#include "mpi/p2p/send.hpp"

#include "base/settings.hpp"
#include "engine/liveness.hpp"
#include "engine/progress/wait.hpp"
#include "mpi/wait_detail.hpp"

namespace tutti::mpi {
namespace {

/// MPI 5.0, section 3.6: the communicator's buffer, or else its session's, or else the process's.
SendBuffer& buffer_for(Communicator& on) {
    if (on.send_buffer().is_attached())
        return on.send_buffer();
    if (on.session() && on.session()->send_buffer().is_attached())
        return on.session()->send_buffer();
    return SendBuffer::of_process();
}

WaitDetail wait_detail_in_mode(const Communicator& on, const Outbound& message, SendMode mode) {
    WaitDetail wait_detail = wait_detail_of_send(on, message);
    if (mode == SendMode::unbuffered || (mode == SendMode::standard && races::is_on && races::withholds_buffering() &&
                                         message.buffer.bytes() <= settings().eager_limit))
        wait_detail.hint = check::buffering_hint;
    return wait_detail;
}

class SendRequest final : public Request, public engine::Subject {
public:
    SendRequest(Communicator& on, const Outbound& message, SendMode mode, Persistence persistence, std::uint16_t digest)
        : Request(transfer_, &on, persistence, on.channel()), message_(message), layout_(message.buffer.type),
          mode_(mode), digest_(digest) {}

    void cancel() override { races::is_on ? races::cancel(transfer_) : transfer_.cancel(); }
    void report(Status& status) override { status.cancelled = report_send(transfer_, communicator()); }
    WaitDetail wait_detail() const override {
        return labelled("send", wait_detail_in_mode(communicator(), message_, mode_));
    }

private:
    void launch() override {
        begin_send(transfer_, communicator(), message_, mode_, digest_);
        if (message_.buffer.bytes() > engine::overlap_bytes)
            overlap();
        else
            transfer_.overlap();
    }
    Communicator& communicator() const { return static_cast<Communicator&>(*error_sink()); }

    engine::Send transfer_;
    Outbound message_;
    Ref<const datatype::Datatype> layout_;
    SendMode mode_;
    std::uint16_t digest_;
};

} // namespace

void begin_send(engine::Send& transfer, Communicator& on, const Outbound& message, SendMode mode,
                std::uint16_t digest) {
    if (message.rank == proc_null || (races::is_on && !races::prepare_send(transfer, mode, digest)))
        return;
    engine::MatchQueues& to = on.queues(message.rank);
    if (!to.context.is_revoked())
        on.barrier_order().tell(to);
    if (mode == SendMode::buffered && !to.context.is_revoked() && !to.peer.is_lost())
        buffer_for(on).send(to, message.tag, message.buffer, digest);
    else
        transfer.start(to, message.tag, message.buffer,
                       mode == SendMode::standard ? engine::SendMode::standard : engine::SendMode::synchronous, digest);
}

bool report_send(const engine::Send& transfer, const Communicator& on) {
    if (!transfer.is_cancelled())
        return false;
    on.context().require_unrevoked();
    if (transfer.receiver().is_lost())
        engine::fail_for_dead_process(transfer.receiver().name());
    if (races::is_on)
        races::note_cancelled(transfer);
    return true;
}

void send_and_wait(Communicator& on, const Outbound& message, SendMode mode, std::uint16_t digest) {
    on.context().require_unrevoked();
    const Ref layout(message.buffer.type); // another thread may free the type meanwhile
    engine::Send transfer;
    begin_send(transfer, on, message, mode, digest);
    const engine::Awaiting awaiting([&] { return wait_detail_in_mode(on, message, mode); });
    engine::wait(transfer);
    report_send(transfer, on);
}

Ref<Request> make_send_request(Communicator& on, const Outbound& message, SendMode mode, Persistence persistence,
                               std::uint16_t digest) {
    return make_request<SendRequest>(on, message, mode, persistence, digest);
}

} // namespace tutti::mpi
