#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace tutti::runtime {

/// A frame as a report shows it. Either part may be empty.
struct Frame {
    std::string function;
    /// "solver.c:41", or else the file that holds the code.
    std::string place;

    auto operator<=>(const Frame&) const = default;
    static auto wire(auto& self) { return std::tie(self.function, self.place); }
};

/// The ranks of one job that have a thread with these frames, of which the outermost is first.
struct Stack {
    std::vector<Frame> frames;
    std::vector<int> ranks;

    static auto wire(auto& self) { return std::tie(self.frames, self.ranks); }
};

using Stacks = std::vector<Stack>;

/// Leaves one entry for each distinct stack.
void merge(Stacks& stacks, Stacks more);

/// A heading and the stacks' prefix tree, whose size is bounded whatever their number. Empty if there are none.
std::string draw_stacks(const Stacks& stacks);

} // namespace tutti::runtime
