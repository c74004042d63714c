#include "profile/recorder.hpp"

#include "base/text.hpp"
#include "base/wire.hpp"
#include "os/net/local_socket.hpp"
#include "profile/event_forwarder.hpp"
#include "runtime/dynamic/tunnel.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tutti::profile {
namespace {

using namespace std::chrono_literals;

/// The analyser is woken after this many events, and has the rest of the trace buffer's length in which to respond.
constexpr std::uint64_t batch = TraceBuffer::capacity / 4;

/// The program may be about to read errno, for a call that it made before this one.
class KeptErrno {
public:
    KeptErrno() = default;
    KeptErrno(const KeptErrno&) = delete;
    ~KeptErrno() { errno = value_; }

private:
    int value_ = errno;
};

/// The second number in schedstat: for how long the thread has been ready to run, with no CPU. Zero if it is unknown.
std::chrono::nanoseconds time_queued(const os::Descriptor& counters) {
    std::array<char, 64> text{};
    if (!counters || ::pread(counters.get(), text.data(), text.size() - 1, 0) <= 0)
        return 0ns;
    const auto numbers = split(text.data(), " ");
    return std::chrono::nanoseconds(numbers.size() > 1 ? parse_integer<std::int64_t>(numbers[1]).value_or(0) : 0);
}

} // namespace

Recorder::Recorder(std::string_view profiler)
    : is_tracing_(profiler.ends_with(tracing_suffix)), checkpoint_(batch), socket_(os::connect_locally(profiler)) {
    memory::SharedArena arena = memory::SharedArena::create(trace_buffer_label);
    memory_ = arena.map(arena.allocate(sizeof(TraceBuffer)), sizeof(TraceBuffer));
    trace_buffer_ = reinterpret_cast<TraceBuffer*>(memory_.data());
    const runtime::Job& job = runtime::Job::current();
    trace_buffer_->author = {job.self(), job.parent(), job.size()};
    if (socket_)
        is_heard_ = os::send_some(socket_, "!", arena.descriptor()) > 0;
    else
        start_forwarder(profiler);
}

void Recorder::start_forwarder(std::string_view profiler) {
    os::Descriptor tunnel = runtime::search_daemons(trace_buffer_->author.process.job, profiler);
    if (!tunnel)
        fail(ErrorClass::other, "cannot reach the profiler");
    auto [own, forwarders] = os::socket_pair();
    socket_ = std::move(own);
    forwarder_ = new EventForwarder(*trace_buffer_, std::move(forwarders), std::move(tunnel));
}

void Recorder::follow_this_thread() {
    scheduler_counters_ = os::Descriptor(::open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
    queued_ = time_queued(scheduler_counters_);
    if (forwarder_)
        forwarder_->start();
}

void Recorder::leave_this_thread() {
    if (forwarder_)
        forwarder_->stop(socket_);
}

void Recorder::list_members(std::uint64_t context, const Membership& membership) {
    define(Deed::listed_members, context, wire::encode(membership));
}

void Recorder::define(Deed deed, std::uint64_t context, std::string_view definition) {
    write({.act = {context, std::ssize(definition)}, .deed = deed});
    for (std::size_t at = 0; at < definition.size(); at += sizeof(Event)) {
        definition.copy(reinterpret_cast<char*>(&next_slot()), sizeof(Event), at);
        publish();
    }
}

std::uint32_t Recorder::number_site(const char* name, Category category, const void* address) {
    const auto [entry, is_new] = sites_.try_emplace({address, name}, static_cast<std::uint32_t>(sites_.size()));
    if (is_new) {
        const KeptErrno kept;
        define(Deed::named_site, 0, wire::encode(CallSite{name, category, runtime::Site::of_call(address)}));
    }
    return entry->second;
}

std::uint32_t Recorder::take_stolen_time() {
    const KeptErrno kept;
    const std::chrono::nanoseconds before = std::exchange(queued_, time_queued(scheduler_counters_));
    trace_buffer_->queued_microseconds += static_cast<std::uint64_t>((queued_ - before) / 1us);
    const std::chrono::nanoseconds stolen = queued_ - before + std::exchange(overhead_, 0ns);
    return static_cast<std::uint32_t>(std::clamp<std::int64_t>(stolen / 1us, 0, UINT32_MAX));
}

void Recorder::make_room() {
    const KeptErrno kept;
    checkpoint_ += batch;
    const auto is_short_of_room = [this] {
        is_heard_ = is_heard_ && os::send_some(socket_, "!", {}) >= 0;
        return is_heard_ && checkpoint_ - trace_buffer_->read.load(std::memory_order_acquire) > TraceBuffer::capacity;
    };
    if (!is_short_of_room())
        return;
    const os::Deadline start = os::Clock::now();
    for (auto nap = 50us; is_short_of_room(); nap = std::min<std::chrono::microseconds>(2 * nap, 2ms))
        ::usleep(static_cast<useconds_t>(nap.count()));
    const std::chrono::nanoseconds stall = os::Clock::now() - start;
    overhead_ += stall;
    trace_buffer_->stalled_microseconds += static_cast<std::uint64_t>(stall / 1us);
}

} // namespace tutti::profile
