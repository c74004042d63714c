#pragma once

#include "memory/shared_arena.hpp"
#include "profile/path_sampler.hpp"
#include "profile/trace_buffer.hpp"

#include <map>

namespace tutti::profile {

/// How often MPI_Pcontrol has turned recording off or on. It is odd while that is off.
inline constinit std::atomic<std::uint32_t> switches = 0;

/// Writes one thread's trace buffer. When that is full it waits for the analyser, so no event is lost.
class Recorder {
public:
    /// Connects to the profiler on this node, if there is one.
    Recorder();

    void follow_this_thread();
    /// False if there is neither a profiler, or it has hung up, nor an analyser partition.
    bool is_wanted() const { return is_heard_ || is_watched_; }

    [[gnu::always_inline]] void begin(const char* name, Category category, const void* address) {
        RecentSite& recent = recent_sites_[reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 56];
        if (recent.address != address || recent.name != name) [[unlikely]]
            recent = {address, name, number_site(name, category, address)};
        site_ = &recent;
        begin_ = ticker_.now();
        if (begin_ - last_end_ > long_interval || switches.load(std::memory_order_relaxed) != switches_) [[unlikely]]
            note_what_preceded();
        trace_buffer_->open_begin = begin_;
        trace_buffer_->open_site = recent.number;
    }

    /// A call's last deed shares an event with its times, so each waits in the next slot.
    [[gnu::always_inline]] void note(Deed deed, const Act& act) {
        publish_deed();
        Event& event = *slot_;
        event.end = 0;
        event.context = act.context;
        event.bytes = act.bytes;
        event.peer = act.peer;
        event.tag = act.tag;
        event.request = act.request;
        event.deed = deed;
        has_deed_ = true;
    }
    [[gnu::always_inline]] void note(Deed deed, Act act, ProcessName peer) {
        if (peer.job != job_) [[unlikely]]
            name_job(peer.job);
        act.peer = peer.rank;
        note(deed, act);
    }

    [[gnu::always_inline]] void end() {
        last_end_ = ticker_.now();
        if ((countdown_ -= static_cast<std::int64_t>(last_end_ - begin_)) <= 0) [[unlikely]]
            return end_slowly();
        publish_call();
    }

    void follow_switches();
    [[gnu::noinline]] void define(Deed deed, std::uint64_t context, std::string_view definition);
    bool is_tracing() const { return is_tracing_; }
    /// False if this thread has lately listed the members of what the key stands for.
    bool is_unlisted(std::uint64_t key) {
        return std::exchange(listed_contexts_[key % listed_contexts_.size()], key) != key;
    }

private:
    /// Half a millisecond or so. A shorter interval cannot hide a time slice that another process had.
    static constexpr std::int64_t long_interval = 1 << 20;

    struct RecentSite {
        const void* address;
        const char* name;
        std::uint16_t number;
    };

    [[gnu::always_inline]] void publish() {
        trace_buffer_->written.store(++written_, std::memory_order_release);
        if (written_ == checkpoint_) [[unlikely]]
            make_room();
        // The analyser's cache has the slots ahead, from the last lap.
        __builtin_prefetch(&trace_buffer_->events[(written_ + 16) % TraceBuffer::capacity], 1);
        slot_ = &trace_buffer_->events[written_ % TraceBuffer::capacity];
    }
    [[gnu::always_inline]] void publish_deed() {
        if (std::exchange(has_deed_, false))
            publish();
    }
    [[gnu::always_inline]] void publish_call() {
        if (!std::exchange(has_deed_, false))
            slot_->deed = Deed::nothing;
        slot_->begin = begin_;
        slot_->end = last_end_;
        slot_->site = site_->number;
        trace_buffer_->open_begin = 0;
        publish();
    }

    [[gnu::noinline]] std::uint16_t number_site(const char* name, Category category, const void* address);
    [[gnu::noinline]] void name_job(JobId job);
    [[gnu::noinline]] void note_what_preceded();
    [[gnu::noinline]] void end_slowly();
    /// Notes for how long, since it was last asked, the thread waited for a CPU or for the profiler.
    void note_starvation(Deed deed);
    void tell_subscriber(std::uint64_t end);
    [[gnu::noinline]] void make_room();

    Ticker ticker_;
    TraceBuffer* trace_buffer_ = nullptr;
    Event* slot_ = nullptr;
    const RecentSite* site_ = nullptr;
    std::uint64_t written_ = 0;
    /// There is room up to here.
    std::uint64_t checkpoint_;
    std::uint64_t begin_ = 0;
    std::uint64_t last_end_ = 0;
    /// The time in calls until one ends slowly, and what that started from.
    std::int64_t countdown_ = 0;
    std::int64_t countdown_start_ = 0;
    std::uint32_t switches_ = 0;
    JobId job_ = 0;
    bool has_deed_ = false;
    bool is_new_site_ = false;
    bool is_tracing_ = false;
    bool is_heard_ = false;
    bool is_watched_ = false;
    std::array<RecentSite, 256> recent_sites_{};
    std::map<std::pair<const void*, const char*>, std::uint16_t> sites_;
    std::array<std::uint64_t, 256> listed_contexts_{};
    PathSampler paths_;

    os::Descriptor socket_;
    memory::Mapping memory_;
    os::Descriptor scheduler_counters_;
    std::uint64_t counters_read_at_ = 0;
    std::chrono::nanoseconds queued_{};
    std::chrono::nanoseconds queued_when_described_{};
    std::chrono::nanoseconds stalled_{};

    Ticker::Reading first_reading_ = ticker_.read();
    /// The subscriber has had the events up to here.
    std::uint64_t told_ = 0;
    std::vector<Event> untold_;
};

} // namespace tutti::profile
