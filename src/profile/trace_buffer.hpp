#pragma once

#include "base/process_name.hpp"
#include "profile/event.hpp"
#include "runtime/hang/wait_state.hpp"

#include <array>
#include <atomic>

// A thread's events pass to its analyser through a ring in shared memory, which outlives a crash. The thread connects
// to the profiler's local socket and hands the memory over. From then on a byte on the socket wakes the analyser.
// On other hosts an event forwarder takes the analyser's place.
namespace tutti::profile {

/// Names the profiler's socket. If the name ends in `tracing_suffix`, the members of each context are wanted.
inline constexpr const char* profiler_variable = "TUTTI_PROFILER";
inline constexpr std::string_view tracing_suffix = "+trace";
/// The label of the shared memory. Its last digits are the version of this layout and of Event.
inline constexpr std::uint64_t trace_buffer_label = 0x6a6f75726e616c02;

struct Author {
    ProcessName process;
    JobId parent_job = 0;
    std::int32_t job_size = 0;
};

struct TraceBuffer {
    static constexpr std::uint64_t capacity = 1 << 14;

    Author author;
    /// For how long the thread has waited for room, and for a CPU.
    std::atomic<std::uint64_t> stalled_microseconds;
    std::atomic<std::uint64_t> queued_microseconds;

    alignas(cache_line) std::atomic<std::uint64_t> written;
    /// The call that the thread is in, unless its `begin` is 0. It is read once the thread is dead.
    Event open;
    alignas(cache_line) std::atomic<std::uint64_t> read;
    alignas(cache_line) std::array<Event, capacity> events;
};

/// The definition that follows Deed::named_site.
struct CallSite {
    std::string call;
    Category category{};
    runtime::Site place;

    auto operator<=>(const CallSite&) const = default;
    static auto wire(auto& self) { return std::tie(self.call, self.category, self.place); }
};

/// The definition that follows Deed::listed_members. Processes of other jobs are nobody.
struct Membership {
    ContextKind kind{};
    std::string name;
    std::vector<std::int32_t> local;
    /// Empty but in an intercommunicator.
    std::vector<std::int32_t> remote;

    static auto wire(auto& self) { return std::tie(self.kind, self.name, self.local, self.remote); }
};

} // namespace tutti::profile
