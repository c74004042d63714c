#pragma once

#include "profiler/analysis/sites.hpp"
#include "profiler/analysis/time.hpp"

#include <bit>

namespace tutti::profiler {

// A call waits until another process starts something: a send, a receive or its part in a collective. To pair every
// wait with that start would send every event between nodes, so both are sampled, in a way that needs no agreement.
//
// The run is looked at in instants, 2^scale nanoseconds apart. A process keeps a wait if an instant lies in it, and a
// start if one lies between it and the previous start on its channel. So whenever a wait is kept for an instant at
// which it was waiting, so is the start that ends it. Whoever has too many raises the scale, and the highest then holds
// for all.

/// Starts on one channel are numbered in order, alike by both sides.
struct Channel {
    /// Who may wait for them. A collective's has no job.
    ProcessName waiter;
    std::uint64_t id = 0;

    bool is_collective() const { return waiter.job == 0; }
    auto operator<=>(const Channel&) const = default;
    static auto wire(auto& self) { return std::tie(self.waiter, self.id); }
};

/// A process as it starts something.
struct Starter {
    ProcessName process;
    SiteId site = 0;
    Nanoseconds moment = 0;
    /// Its work since it last dealt with that peer, or last met the others in a collective.
    Nanoseconds work = 0;

    static auto wire(auto& self) { return std::tie(self.process, self.site, self.moment, self.work); }
};

/// The starts that a collective's members make are combined into one.
struct Start {
    Channel channel;
    std::uint32_t number = 0;
    /// It is kept at any lower scale.
    std::uint8_t level = 0;
    Nanoseconds latest = 0;
    Starter busiest;

    static auto wire(auto& self) { return std::tie(self.channel, self.number, self.level, self.latest, self.busiest); }
};

enum class Lateness : std::uint8_t { sender, receiver, arrival };

/// What a call cannot end without.
struct Need {
    Channel channel;
    /// The numbers of the starts.
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    Lateness kind{};
    /// As a Starter's.
    Nanoseconds work = 0;
};

/// One of the needs of a call that has taken long enough to have waited. Those of one call are consecutive.
struct Wait {
    Need need;
    SiteId site = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    int thread = 0;
};

struct Sampling {
    /// An instant lies between the two at any lower scale.
    static std::uint8_t level_between(Nanoseconds earlier, Nanoseconds later) {
        return static_cast<std::uint8_t>(std::bit_width(static_cast<std::uint64_t>(earlier ^ later)));
    }

    bool keeps(const Channel& channel, int level) const {
        return level > scale && (channel.is_collective() || mix(channel.waiter.bits(), 0) % (1ULL << thinning) == 0);
    }
    bool keeps(const Start& start) const { return keeps(start.channel, start.level); }
    bool keeps(const Wait& wait) const { return keeps(wait.need.channel, level_between(wait.begin, wait.end)); }
    /// How many such waits one stands for: the inverse of the chance that it is counted, or 0 if it is not.
    double weight_of(const Channel& channel, Nanoseconds begin, Nanoseconds end) const;

    /// Keeps about half as much of a run of that length. `of_messages` is the share of what it now keeps.
    void coarsen(Nanoseconds length, double of_messages);
    void merge(const Sampling& other);
    static auto wire(auto& self) { return std::tie(self.scale, self.thinning); }

    /// At first it misses no wait.
    std::int32_t scale = std::bit_width(std::uint64_t{shortest_delay}) - 1;
    /// Messages are followed for one waiter in 2^thinning, where fewer instants would tell too little.
    std::int32_t thinning = 0;
};

/// One process's waits and starts.
struct Sample {
    /// Brings it within its budget. The run has lasted that long so far.
    void limit(Nanoseconds length);

    Sampling sampling;
    std::vector<Start> starts;
    std::vector<Wait> waits;
};

} // namespace tutti::profiler
