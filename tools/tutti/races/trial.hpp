#pragma once

#include "os/descriptor.hpp"

#include <map>
#include <set>
#include <span>
#include <vector>

namespace tutti::command {

/// A rank, and the number of one of its lines of output.
using LinePlace = std::pair<int, int>;

/// One run of the program. Its files lie in memory, so none is ever left behind.
struct Trial {
    /// `seed` is negative for a run that is not shuffled.
    static Trial record(std::span<const std::string> command, int seed);
    Trial replay(std::span<const std::string> command) const;

    std::string record_path() const;
    /// Where the two have printed something else.
    std::set<LinePlace> differences_from(const Trial& other) const;

    int seed = -1;
    int status = 0;
    os::Clock::duration time{};
    std::map<LinePlace, std::string> output;
    std::string errors;
    os::Descriptor record_file;
};

} // namespace tutti::command
