#pragma once

#include "base/process_name.hpp"
#include "os/cpus.hpp"
#include "os/shared_arena.hpp"

#include <array>
#include <atomic>

namespace tutti::bootstrap {

inline constexpr int most_ranks = 1 << 20;

enum class Phase : std::uint8_t { not_started, started, finished };
enum class Outcome : std::uint8_t { running, ended, failed };

/// What a launcher and its job's processes tell each other through the front of the arena, so that starting and
/// finishing take no message.
class Board {
public:
    struct Header {
        std::int32_t size;
        std::int32_t launcher_pid;
        /// The job that spawned this one, if any, and where the data that it handed down lies.
        JobId parent;
        Count data_offset;
        Count data_size;
        std::atomic<Outcome> outcome;
        /// The launcher's count of processes against CPUs.
        std::atomic<bool> is_crowded;
        /// The ranks' own count, which also sees a wrapper such as taskset.
        std::atomic<bool> is_confined;
        std::atomic<std::int32_t> arrivals;
        std::array<std::atomic<std::uint64_t>, os::most_cpus / 64> cpus_in_use;
    };

    struct Rank {
        /// The process that has claimed the rank, which is not the launcher's child if a wrapper lies between.
        std::atomic<std::int32_t> pid;
        std::int32_t app_number;
        std::atomic<Phase> phase;
    };

    /// Lays a board out in a new arena.
    static Board create(os::SharedArena& arena, int size);
    explicit Board(const os::SharedArena& arena);

    Header* operator->() const { return reinterpret_cast<Header*>(memory_.data()); }
    Rank& rank(int rank) const { return reinterpret_cast<Rank*>(memory_.data() + sizeof(Header))[rank]; }

    /// Adds one rank's CPUs to those in use. The last rank to do so sets `is_confined`.
    void arrive(const os::CpuList& cpus) const;

private:
    os::Mapping memory_;
};

} // namespace tutti::bootstrap
