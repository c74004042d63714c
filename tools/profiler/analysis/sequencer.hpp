#pragma once

#include "profiler/analysis/sample.hpp"

#include <unordered_map>

namespace tutti::profiler {

/// Numbers one process's messages and collectives as their other sides do, and samples their starts.
class Sequencer {
public:
    /// The messages between this process and another whose contexts and tags hash alike. To tell all apart would take
    /// unbounded memory, and those that share a bucket are seldom received out of order.
    struct Bucket {
        std::uint8_t hash = 0;
        std::uint32_t sends = 0;
        std::uint32_t receives = 0;
        Nanoseconds last_send = 0;
        Nanoseconds last_receive = 0;
    };

    struct Peer {
        ProcessName name;
        std::vector<Bucket> buckets;
    };

    /// It stays where it is.
    Peer& peer(ProcessName name) { return peers_.try_emplace(name.bits(), Peer{name}).first->second; }

    // Each notes a start, and gives what the call that completes it may wait for.

    Need send(Peer& to, std::uint64_t context, int tag, const Starter& self);
    /// Receives are noted as they complete, with the moment at which they were posted.
    Need receive(Peer& from, std::uint64_t context, int tag, const Starter& self);
    /// Here the work is all that the thread has done. `holds_all` is whether nobody leaves before the last has come.
    Need arrive(std::uint64_t context, int series, bool holds_all, Starter self);

    void forget(std::uint64_t context, int series, Nanoseconds moment);

    Sample sample;

private:
    struct Series {
        std::uint32_t calls = 0;
        /// At the last that held all.
        Nanoseconds moment = 0;
        Nanoseconds work = 0;
        /// A ring. Where members may leave early, the one that is waited for may be some calls behind.
        std::array<Nanoseconds, 4> recent_moments{};
    };

    void offer(const Channel& channel, std::uint32_t number, Nanoseconds since, const Starter& self);

    std::unordered_map<std::uint64_t, Peer> peers_;
    std::unordered_map<std::uint64_t, Series> series_;
    /// Stands for the start before a series' first, so that a program that keeps making contexts does not keep each
    /// one's.
    Nanoseconds last_free_ = 0;
};

} // namespace tutti::profiler
