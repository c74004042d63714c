#pragma once

#include "memory/shared_arena.hpp"
#include "profile/ticks.hpp"
#include "profile/trace_buffer.hpp"

#include <map>

namespace tutti::profile {

class EventForwarder;

/// Writes one thread's trace buffer. When that is full it waits for the analyser, so no event is lost.
class Recorder {
public:
    /// Throws if nobody listens under that name.
    explicit Recorder(std::string_view profiler);

    void follow_this_thread();
    /// For a thread that ends.
    void leave_this_thread();
    /// False once the profiler has hung up.
    bool is_heard() const { return is_heard_; }

    [[gnu::always_inline]] void begin(const char* name, Category category, const void* address) {
        RecentSite& recent = recent_sites_[reinterpret_cast<std::uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 56];
        if (recent.address != address || recent.name != name) [[unlikely]]
            recent = {address, name, number_site(name, category, address)};
        const std::uint64_t now = ticker_.now();
        const std::uint32_t stolen = now - last_end_ > long_interval ? take_stolen_time() : 0;
        trace_buffer_->open = {.begin = now, .stolen_microseconds = stolen, .site = recent.number};
    }

    [[gnu::always_inline]] void note(Deed deed, const Act& act) {
        Event& open = trace_buffer_->open;
        if (open.deed != Deed::nothing)
            write(open);
        open.deed = deed;
        open.act = act;
    }

    void retract() { trace_buffer_->open.deed = Deed::nothing; }

    [[gnu::always_inline]] void end() {
        Event& open = trace_buffer_->open;
        last_end_ = ticker_.now();
        if (last_end_ - open.begin > long_interval) [[unlikely]]
            take_stolen_time();
        Event& event = next_slot();
        event = open;
        event.end = last_end_;
        open.begin = 0;
        publish();
    }

    bool is_tracing() const { return is_tracing_; }
    /// False if this thread has lately listed the members of what the key stands for.
    bool is_unlisted(std::uint64_t key) {
        return std::exchange(listed_contexts_[key % listed_contexts_.size()], key) != key;
    }
    void list_members(std::uint64_t context, const Membership& membership);
    /// Processes of other jobs are nobody.
    std::int32_t rank_of(ProcessName name) const {
        return name.job == trace_buffer_->author.process.job ? name.rank : nobody;
    }

private:
    /// Half a millisecond or so. A shorter interval cannot hide a time slice that another process had.
    static constexpr std::uint64_t long_interval = 1 << 20;

    struct RecentSite {
        const void* address;
        const char* name;
        std::uint32_t number;
    };

    [[gnu::always_inline]] Event& next_slot() {
        if (written_ == checkpoint_) [[unlikely]]
            make_room();
        // The analyser's cache has the slots ahead, from the last lap.
        __builtin_prefetch(&trace_buffer_->events[(written_ + 8) % TraceBuffer::capacity], 1);
        return trace_buffer_->events[written_ % TraceBuffer::capacity];
    }
    [[gnu::always_inline]] void publish() { trace_buffer_->written.store(++written_, std::memory_order_release); }
    void write(const Event& event) {
        next_slot() = event;
        publish();
    }

    /// For a profiler on another host.
    void start_forwarder(std::string_view profiler);
    void define(Deed deed, std::uint64_t context, std::string_view definition);
    std::uint32_t number_site(const char* name, Category category, const void* address);
    /// The microseconds, since it was last asked, for which the thread waited for a CPU or served the profiler.
    std::uint32_t take_stolen_time();
    void make_room();

    Ticker ticker_;
    bool is_tracing_;
    bool is_heard_ = true;
    TraceBuffer* trace_buffer_ = nullptr;
    std::uint64_t written_ = 0;
    /// There is room up to here.
    std::uint64_t checkpoint_;
    std::uint64_t last_end_ = 0;
    std::array<RecentSite, 256> recent_sites_{};
    std::map<std::pair<const void*, const char*>, std::uint32_t> sites_;
    std::array<std::uint64_t, 256> listed_contexts_{};

    os::Descriptor socket_;
    EventForwarder* forwarder_ = nullptr;
    memory::Mapping memory_;
    os::Descriptor scheduler_counters_;
    std::chrono::nanoseconds queued_{};
    std::chrono::nanoseconds overhead_{};
};

} // namespace tutti::profile
