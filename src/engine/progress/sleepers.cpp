#include "engine/progress/sleepers.hpp"

#include "engine/progress/call.hpp"

#include <sched.h>

namespace tutti::engine {

// The count rises inside the lock, so whoever then ends this thread's wait sees it.
void Sleepers::sleep(std::uint32_t ticket, int descriptor, std::chrono::microseconds timeout) {
    ++sleeps_;
    ++away_;
    const Unlocked outside;
    if (descriptor < 0)
        os::futex_wait(bell_.state, ticket, timeout);
    else
        poll(ticket, descriptor, timeout);
    --away_;
}

void Sleepers::poll(std::uint32_t ticket, int descriptor, std::chrono::microseconds timeout) {
    ++pollers_;
    if (is_polled_.exchange(true)) {
        os::futex_wait(bell_.state, ticket, timeout);
        --pollers_;
        return;
    }
    // Either a ringer sees the socket's name, or this sees that it has rung.
    bell_.socket = socket_->name();
    if (bell_.state == ticket)
        socket_->wait(descriptor, timeout);
    bell_.socket = 0;
    is_polled_ = false;
    --pollers_;
}

// Not after each nap: a ring makes every sleeper's naps short again, so two idle threads would never come to rest.
void Sleepers::hand_over_polling() const {
    if (pollers_ > 0 && !is_polled_)
        bell_.wake();
}

void Sleepers::yield() {
    ++away_;
    const Unlocked outside;
    sched_yield();
    --away_;
}

} // namespace tutti::engine
