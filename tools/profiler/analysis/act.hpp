#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"
#include "profile/event.hpp"

#include <tuple>

namespace tutti::profiler {

using profile::Deed;

/// One thing that a call did: see profile/event.hpp. A peer with no job is one of the special values there.
struct Act {
    Deed deed{};
    std::uint64_t context = 0;
    Count bytes = 0;
    ProcessName peer;
    std::int32_t tag = 0;
    std::uint32_t request = 0;

    static auto wire(auto& self) {
        return std::tie(self.deed, self.context, self.bytes, self.peer, self.tag, self.request);
    }
};

} // namespace tutti::profiler
