#pragma once

#include "engine/process_set.hpp"

#include <span>
#include <vector>

namespace tutti::mpi {

/// The members of a communicator that this process knows to be lost, and how many of them the program has
/// acknowledged.
class Failures {
public:
    /// Takes in the failures since the last call.
    void update(const engine::ProcessSet& local, const engine::ProcessSet& remote);

    /// In the order in which they became known.
    std::span<const ProcessName> all() const { return lost_; }
    std::span<const ProcessName> acknowledged() const { return all().first(acknowledged_); }
    std::span<const ProcessName> unacknowledged() const { return all().subspan(acknowledged_); }
    /// Makes the first `count` acknowledged, as far as there are that many.
    void acknowledge(std::size_t count);

private:
    std::vector<ProcessName> lost_;
    std::size_t acknowledged_ = 0;
    std::size_t failures_seen_ = 0;
};

} // namespace tutti::mpi
