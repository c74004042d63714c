#pragma once

#include "os/descriptor.hpp"

#include <array>
#include <map>
#include <random>

namespace tutti::mpi::races {

/// Which sends and collectives wait. That follows from the seed alone, so a replay has it too.
class Waiting {
public:
    Waiting(std::uint64_t seed, int rank) : seed_(seed), rank_(rank) {}

    bool may_withhold_buffering() const;
    bool withholds_buffering(std::uint64_t transfer) const;
    /// The same in every rank, for a communicator's nth collective.
    bool synchronises(std::uint64_t collective) const;

private:
    bool decide(std::uint64_t question, std::uint64_t occasion) const;

    std::uint64_t seed_;
    int rank_;
};

/// Draws the delays and the picks of a shuffle. Whatever comes of them, a slower machine could have done too.
class Shuffler {
public:
    Shuffler(std::uint64_t seed, int rank);

    std::size_t pick(std::size_t count) { return dice_() % count; }
    /// May sleep before a send.
    void delay_send();
    /// May give more messages the time to arrive, before the present call chooses among them.
    void linger();
    /// Whether the present test should fail, whatever it would find.
    bool holds_test_back();
    /// The program has seen something done that it may test again.
    void stop_holding_back() { holds_back_ = false; }

private:
    /// Bounds the share of the run that one source of delays takes. Each length, from 20 µs to 160 ms, has a token
    /// bucket, so that a long delay leaves the many short ones alone. A bucket may be overdrawn, and holds when it is
    /// solvent again.
    using Budget = std::array<os::Deadline, 14>;

    os::Clock::duration draw_delay(Budget& budget);

    std::mt19937_64 dice_;
    Budget sends_{};
    Budget tests_{};
    /// A call that is rarely made gets long delays too.
    std::map<const void*, Budget> choices_;
    os::Deadline tests_fail_until_;
    bool holds_back_ = true;
};

} // namespace tutti::mpi::races
