#pragma once

#include "engine/liveness.hpp"
#include "engine/protocol/direct_receive.hpp"
#include "engine/protocol/receive.hpp"
#include "mpi/check/point_to_point.hpp"
#include "mpi/comm/communicator.hpp"
#include "mpi/request.hpp"

namespace tutti::mpi {

using datatype::Buffer;

/// What to receive, and from whom. `rank` may be any_source or proc_null, and `tag` any_tag.
struct Inbound {
    Buffer buffer;
    int rank = proc_null;
    int tag = 0;
};

inline constexpr Status from_proc_null{proc_null, any_tag};

void receive_and_wait(Communicator& on, const Inbound& wanted, Status& status);
Ref<Request> make_receive_request(Communicator& on, const Inbound& wanted, Persistence persistence);

/// Waits for a message, but leaves it to the caller to report on `transfer`.
void run_receive(engine::Receive& transfer, Communicator& on, const Inbound& wanted);

/// Throws if a short message ended inside a basic element of a buffer with gaps: the two sides' types cannot match.
void check_short_message(const Buffer& buffer, const Status& status);

/// The status is filled in even if the receive throws for a truncated message.
[[gnu::always_inline]] inline void receive(Communicator& on, const Inbound& wanted, Status& status) {
    on.context().require_unrevoked();
    engine::Envelope envelope;
    if (on.is_direct(wanted.rank) &&
        engine::try_receive_at_once(on.queues(wanted.rank), wanted.tag, wanted.buffer, envelope)) {
        status = {wanted.rank, envelope.tag, envelope.bytes};
        if (!wanted.buffer.is_contiguous()) [[unlikely]]
            check_short_message(wanted.buffer, status);
    } else if (!on.is_direct(wanted.rank) && on.is_checked()) [[unlikely]] {
        check::receive(on, wanted, status);
    } else {
        receive_and_wait(on, wanted, status);
    }
}

/// Starts `transfer`, or leaves it done if the message has no sender.
[[gnu::always_inline]] inline void begin_receive(engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    if (wanted.rank == proc_null)
        return;
    if (races::is_on) [[unlikely]]
        races::begin_receive(transfer, on, wanted);
    else
        transfer.start(on.context(), wanted.rank == any_source ? nullptr : &on.queues(wanted.rank), wanted.tag,
                       wanted.buffer);
}
/// The lost process for whose sake a receive from any source should wait no longer, if there is one.
inline std::optional<ProcessName> stall_of(const engine::Receive& transfer, Communicator& on, const Inbound& wanted) {
    return wanted.rank == any_source && transfer.is_unmatched() && engine::has_failures() ? on.unacknowledged_sender()
                                                                                          : std::nullopt;
}
/// Finishes such a receive as failed.
void give_up(engine::Receive& transfer, Communicator& on, const Inbound& wanted);
/// Fills in the status of a transfer that is done, and then throws if the message did not suit the buffer.
void report_receive(const engine::Receive& transfer, const Communicator& on, const Inbound& wanted, Status& status);

} // namespace tutti::mpi
