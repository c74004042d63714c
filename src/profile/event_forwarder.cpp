#include "profile/event_forwarder.hpp"

#include "os/net/local_socket.hpp"
#include "os/thread.hpp"

#include <poll.h>
#include <unistd.h>

namespace tutti::profile {
namespace {

using namespace std::chrono_literals;

/// What a crash can lose. The other ranks then have several rounds in which to tell where they stand.
constexpr auto period = 25ms;
constexpr auto patience_at_exit = 10s;

constinit std::atomic<EventForwarder*> newest = nullptr;
constinit pid_t owner = 0;

template <typename T>
std::string_view bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// It runs after the program's exit handlers, which may call MPI_Finalize.
[[gnu::destructor]] void deliver_at_exit() {
    EventForwarder::deliver_all();
}

/// A race by design: a thread that is changing it is not stuck there, and the next batch will say so.
[[gnu::no_sanitize_thread]] Event glimpse_open_call(const TraceBuffer& trace_buffer) {
    return trace_buffer.open;
}

} // namespace

EventForwarder::EventForwarder(TraceBuffer& trace_buffer, os::Descriptor bell, os::Descriptor tunnel)
    : trace_buffer_(trace_buffer), bell_(std::move(bell)),
      tunnel_(std::move(tunnel)), last_{.author = trace_buffer.author, .first = ticker_.read()} {
    owner = ::getpid();
    previous_ = newest;
    newest = this;
}

void EventForwarder::start() {
    is_stopping_ = false;
    thread_ = os::start_thread(os::Duty::forwarder, [this] { run(); });
}

void EventForwarder::stop(const os::Descriptor& ringer) {
    if (::getpid() != owner)
        return;
    is_stopping_ = true;
    os::send_some(ringer, "!", {});
    ::pthread_join(thread_, nullptr);
}

void EventForwarder::deliver_all() {
    for (EventForwarder* forwarder = newest; forwarder && ::getpid() == owner; forwarder = forwarder->previous_)
        if (forwarder->deliver(true))
            os::wait_for(forwarder->tunnel_.get(), POLLIN, os::Clock::now() + patience_at_exit);
}

void EventForwarder::run() {
    for (bool is_last = false; bell_ && !is_last;) {
        std::array<char, 256> rings{};
        const bool has_hung_up = os::wait_for(bell_.get(), POLLIN, os::Clock::now() + period) &&
                                 ::read(bell_.get(), rings.data(), rings.size()) <= 0;
        is_last = is_stopping_;
        if (has_hung_up || !deliver(false))
            bell_ = {};
    }
}

bool EventForwarder::deliver(bool wants_receipt) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t read = trace_buffer_.read.load(std::memory_order_relaxed);
    const std::uint64_t written = trace_buffer_.written.load(std::memory_order_acquire);
    const Event open = glimpse_open_call(trace_buffer_);
    if (!wants_receipt && written == read && open.begin == last_.open.begin)
        return true;
    last_.latest = ticker_.read();
    last_.stalled_microseconds = trace_buffer_.stalled_microseconds;
    last_.queued_microseconds = trace_buffer_.queued_microseconds;
    last_.open = open;
    last_.events = static_cast<std::uint32_t>(written - read);
    last_.wants_receipt = wants_receipt;
    std::string batch(bytes_of(last_));
    for (std::uint64_t next = read; next != written; ++next)
        batch += bytes_of(trace_buffer_.events[next % TraceBuffer::capacity]);
    trace_buffer_.read.store(written, std::memory_order_release);
    return os::send_all(tunnel_, batch);
}

} // namespace tutti::profile
