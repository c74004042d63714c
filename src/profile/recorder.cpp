#include "profile/recorder.hpp"

#include "base/text.hpp"
#include "base/wire.hpp"
#include "os/net/local_socket.hpp"
#include "os/thread.hpp"
#include "profile/subscriber.hpp"
#include "runtime/profiler.hpp"
#include "runtime/world.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace tutti::profile {
namespace {

using namespace std::chrono_literals;

/// The analyser is woken after this many events, and has the rest of the trace buffer's length in which to respond.
constexpr std::uint64_t batch = TraceBuffer::capacity / 4;
/// Later sites are known by their call alone, for which the remaining numbers are enough.
constexpr std::size_t most_sites = 64000;

/// The program may be about to read errno, for a call that it made before this one.
class KeptErrno {
public:
    KeptErrno() = default;
    KeptErrno(const KeptErrno&) = delete;
    ~KeptErrno() { errno = value_; }

private:
    int value_ = errno;
};

/// For how long a thread has run, and has been ready to run with no CPU. Zero if that is unknown.
struct SchedulerTimes {
    explicit SchedulerTimes(const os::Descriptor& schedstat) {
        std::array<char, 64> text{};
        if (!schedstat || ::pread(schedstat.get(), text.data(), text.size() - 1, 0) <= 0)
            return;
        auto numbers = split(text.data(), " ");
        numbers.resize(2);
        running = std::chrono::nanoseconds(parse_integer<std::int64_t>(numbers[0]).value_or(0));
        queued = std::chrono::nanoseconds(parse_integer<std::int64_t>(numbers[1]).value_or(0));
    }

    std::chrono::nanoseconds running{};
    std::chrono::nanoseconds queued{};
};

} // namespace

Recorder::Recorder() : checkpoint_(batch) {
    runtime::Job& job = runtime::Job::current();
    memory::SharedArena arena = memory::SharedArena::create(trace_buffer_label);
    memory_ = arena.map(arena.allocate(sizeof(TraceBuffer)), sizeof(TraceBuffer));
    trace_buffer_ = reinterpret_cast<TraceBuffer*>(memory_.data());
    slot_ = trace_buffer_->events.data();
    job_ = job.self().job;
    Author& author = trace_buffer_->author = {job.self(), job.parent(), job.size(), job.app_number()};
    std::string_view(program_invocation_short_name).copy(author.program.data(), author.program.size() - 1);

    const runtime::JobControlBlock& control_block = job.own_share().control_block();
    if (const runtime::ProfilerId id = control_block->profiler; id != 0)
        socket_ = os::connect_locally(
            runtime::profiler_socket_name(id, control_block->daemon, runtime::ProfilerClient::thread));
    is_heard_ = socket_ && os::send_some(socket_, "!", arena.descriptor()) > 0;
    is_tracing_ = is_heard_ && (control_block->profiler & runtime::tracing_bit) != 0;
    is_watched_ = subscriber && runtime::is_watched(job);
}

void Recorder::follow_this_thread() {
    scheduler_counters_ = os::Descriptor(::open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC));
    queued_ = queued_when_described_ = SchedulerTimes(scheduler_counters_).queued;
}

void Recorder::follow_switches() {
    const std::uint32_t now = switches.load(std::memory_order_relaxed);
    if (std::exchange(switches_, now) != now)
        note(now % 2 != 0 ? Deed::paused : Deed::resumed, {});
}

void Recorder::define(Deed deed, std::uint64_t context, std::string_view definition) {
    note(deed, {context, std::ssize(definition)});
    publish_deed();
    for (std::size_t at = 0; at < definition.size(); at += definition_piece) {
        definition.copy(reinterpret_cast<char*>(slot_), definition_piece, at);
        publish();
    }
}

std::uint16_t Recorder::number_site(const char* name, Category category, const void* address) {
    if (sites_.size() >= most_sites && !sites_.contains({address, name}))
        address = nullptr;
    const auto [entry, is_new] = sites_.try_emplace({address, name}, static_cast<std::uint16_t>(sites_.size()));
    if (is_new) {
        const KeptErrno kept;
        define(Deed::named_site, 0, wire::encode(CallSite{name, category, runtime::Site::of_call(address)}));
        is_new_site_ = true;
        countdown_start_ -= std::exchange(countdown_, 0);
    }
    return entry->second;
}

void Recorder::name_job(JobId job) {
    note(Deed::named_job, {job});
}

void Recorder::note_what_preceded() {
    follow_switches();
    if (begin_ - last_end_ > long_interval)
        note_starvation(Deed::starved_before);
}

/// What it takes counts as the call's time, since it would else make the rank seem to work more than others.
void Recorder::end_slowly() {
    const KeptErrno kept;
    const auto length = static_cast<std::int64_t>(last_end_ - begin_);
    const bool is_first = std::exchange(is_new_site_, false);
    const bool is_on = switches_ % 2 == 0;
    if (last_end_ - counters_read_at_ > long_interval)
        note_starvation(Deed::starved_within);
    if (const auto sample =
            is_heard_ && is_on ? paths_.sample(ticker_, site_->address, countdown_start_ - countdown_, length, is_first)
                               : std::nullopt) {
        if (sample->definition)
            define(Deed::named_path, 0, wire::encode(*sample->definition));
        note(Deed::took_path, {.bytes = sample->weight, .tag = sample->path});
    }
    countdown_ = countdown_start_ = is_watched_ ? 0
                                    : is_on     ? std::min(paths_.time_left(), long_interval)
                                                : long_interval;
    const std::uint64_t end = last_end_ = ticker_.now();
    publish_call();
    if (is_watched_)
        tell_subscriber(end);
}

void Recorder::note_starvation(Deed deed) {
    constexpr auto queueing_per_description = 10ms;
    const KeptErrno kept;
    const SchedulerTimes times(scheduler_counters_);
    counters_read_at_ = ticker_.now();
    const std::chrono::nanoseconds queued = times.queued - std::exchange(queued_, times.queued);
    trace_buffer_->queued_microseconds += static_cast<std::uint64_t>(std::max(queued, 0ns) / 1us);
    if (const std::chrono::nanoseconds lost = queued + std::exchange(stalled_, 0ns); lost > 0ns)
        note(deed, {.bytes = lost.count()});
    if (queued_ - queued_when_described_ < queueing_per_description)
        return;
    queued_when_described_ = queued_;
    define(Deed::described_cpus, 0,
           wire::encode(CpuUse{os::allowed_cpus(), times.running.count(), os::cpu_time_of_other_threads().count()}));
}

void Recorder::tell_subscriber(std::uint64_t end) {
    untold_.clear();
    // Of a call that has more events than the trace buffer holds, the first are gone.
    told_ = std::max(told_, written_ - std::min(written_, TraceBuffer::capacity - 1));
    for (; told_ < written_; ++told_) {
        const Event& event = trace_buffer_->events[told_ % TraceBuffer::capacity];
        if (event.deed < Deed::named_site)
            untold_.push_back(event);
        else
            told_ += static_cast<std::uint64_t>(divide_rounding_up(event.bytes, definition_piece));
    }
    told_ = written_;
    if (switches_ % 2 != 0)
        return;
    const std::int64_t now = os::Clock::now().time_since_epoch().count();
    const double rate = static_cast<double>(now - first_reading_.time) / static_cast<double>(end - first_reading_.tick);
    const auto length = static_cast<std::int64_t>(rate * static_cast<double>(end - begin_));
    subscriber({site_->name, site_->address, now - length, now, untold_});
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
    stalled_ += stall;
    last_end_ = 0; // So the next call notes the stall, however short.
    trace_buffer_->stalled_microseconds += static_cast<std::uint64_t>(stall / 1us);
}

} // namespace tutti::profile
