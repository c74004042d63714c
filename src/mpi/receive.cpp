#include "mpi/receive.hpp"

#include "engine/losses.hpp"
#include "engine/wait.hpp"
#include "mpi/account.hpp"

namespace tutti::mpi {
namespace {

class ReceiveRequest final : public Request, public engine::Subject {
public:
    [[gnu::always_inline]] ReceiveRequest(Communicator& on, const Inbound& wanted, Persistence persistence)
        : Request(transfer_, &on, persistence), layout_(wanted.buffer.type) {
        // Field by field, as the caller has just stored them: a wider load would wait for those stores to finish.
        wanted_ = {{wanted.buffer.base, wanted.buffer.count, wanted.buffer.type}, wanted.rank, wanted.tag};
    }

    void cancel() override { transfer_.cancel(); }
    std::optional<ProcessName> stalled_by() const override { return stall_of(transfer_, communicator(), wanted_); }
    void report(Status& status) override {
        // Most messages come from a known source and fill their buffer, which leaves nothing to check.
        if (const engine::Envelope& came = transfer_.envelope();
            wanted_.rank >= 0 && came.bytes == transfer_.capacity())
            status = {wanted_.rank, came.tag, came.bytes};
        else
            report_receive(transfer_, communicator(), wanted_, status);
    }
    Account account() const override {
        return labelled("receive", account_of_receive(communicator(), wanted_.rank, wanted_.tag));
    }

    /// As start() does, with no virtual call.
    [[gnu::always_inline]] void start_inline() {
        launch();
        activate();
    }

private:
    [[gnu::always_inline]] void launch() override {
        begin_receive(transfer_, communicator(), wanted_);
        if (transfer_.capacity() > engine::errand_bytes) [[unlikely]]
            overlap();
    }
    Communicator& communicator() const { return static_cast<Communicator&>(*error_sink()); }

    engine::Receive transfer_;
    Inbound wanted_;
    Ref<const datatype::Datatype> layout_;
};

} // namespace

void give_up(engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    transfer.lose(*stall_of(transfer, on, wanted));
}

void check_short_message(const Buffer& buffer, const Status& status) {
    if (status.bytes < buffer.bytes() && !buffer.type->signature().basics_in(status.bytes))
        fail(ErrorClass::type,
             "the message from rank {} with tag {} has {} bytes, which end inside an element of the "
             "receive's datatype",
             status.source, status.tag, status.bytes);
}

[[gnu::noinline]] void report_receive(const engine::Receive& transfer, const Communicator& on, const Inbound& wanted,
                                      Status& status) {
    const int rank = wanted.rank;
    if (rank == proc_null) {
        status = from_proc_null;
    } else if (transfer.is_cancelled()) {
        on.context().require_unrevoked();
        if (const ProcessName sender = transfer.envelope().source; transfer.has_lost_sender()) {
            status.source = on.remote()->rank_of(sender);
            engine::fail_for_loss(sender);
        }
        status = {.cancelled = true};
    } else {
        const engine::Envelope& envelope = transfer.envelope();
        status = {rank == any_source ? on.remote()->rank_of(envelope.source) : rank, envelope.tag,
                  std::min(envelope.bytes, transfer.capacity())};
        if (transfer.is_truncated())
            fail(ErrorClass::truncate, "the message from rank {} with tag {} has {} bytes, but the buffer holds {}",
                 status.source, status.tag, envelope.bytes, transfer.capacity());
        if (!wanted.buffer.is_contiguous()) [[unlikely]]
            check_short_message(wanted.buffer, status);
    }
}

void run_receive(engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    begin_receive(transfer, on, wanted);
    const engine::Awaiting awaiting([&] { return account_of_receive(on, wanted.rank, wanted.tag); });
    engine::wait_until([&] { return transfer.is_done() || stall_of(transfer, on, wanted); });
    if (!transfer.is_done()) [[unlikely]]
        give_up(transfer, on, wanted);
}

void receive_and_wait(Communicator& on, const Inbound& wanted, Status& status) {
    const Ref layout(wanted.buffer.type); // another thread may free the type meanwhile
    engine::Receive transfer;
    run_receive(transfer, on, wanted);
    report_receive(transfer, on, wanted, status);
}

Ref<Request> make_receive_request(Communicator& on, const Inbound& wanted, Persistence persistence) {
    auto* made = new ReceiveRequest(on, wanted, persistence);
    Ref<Request> request(made);
    if (persistence == Persistence::once)
        made->start_inline();
    return request;
}

} // namespace tutti::mpi
