#pragma once

#include "engine/send.hpp"
#include "mpi/communicator.hpp"
#include "mpi/request.hpp"

namespace tutti::mpi {

using datatype::Buffer;

/// A ready send is a standard one.
enum class SendMode : std::uint8_t { standard, synchronous, buffered };

/// What to send, and to whom. `rank` may be proc_null.
struct Outbound {
    Buffer buffer;
    int rank = proc_null;
    int tag = 0;
};

void send_and_wait(Communicator& on, const Outbound& message, SendMode mode);
Ref<Request> make_send_request(Communicator& on, const Outbound& message, SendMode mode, Persistence persistence);

[[gnu::always_inline]] inline bool try_send_at_once(Communicator& on, const Outbound& message, SendMode mode,
                                                    engine::Haste haste = engine::Haste::now) {
    return message.rank == proc_null ||
           (mode == SendMode::standard &&
            engine::try_send_at_once(on.lane(message.rank), message.tag, message.buffer, 0, haste));
}

[[gnu::always_inline]] inline void send(Communicator& on, const Outbound& message, SendMode mode) {
    if (!try_send_at_once(on, message, mode))
        send_and_wait(on, message, mode);
}

[[gnu::always_inline]] inline Ref<Request> start_send(Communicator& on, const Outbound& message, SendMode mode) {
    if (try_send_at_once(on, message, mode, engine::Haste::may_wait))
        return &Request::already_done();
    return make_send_request(on, message, mode, Persistence::once);
}

/// Starts `transfer`, or leaves it done if the message has no receiver or has been buffered.
void begin_send(engine::Send& transfer, Communicator& on, const Outbound& message, SendMode mode);

} // namespace tutti::mpi
