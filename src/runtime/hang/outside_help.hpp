#pragma once

#include <atomic>

namespace tutti::runtime {

/// While one lives, something other than the job's waiting processes may end a wait of this process: a caller at a
/// port, the launcher, the program's own code. No such wait is taken for a deadlock.
class OutsideHelp {
public:
    OutsideHelp() { ++alive; }
    OutsideHelp(const OutsideHelp& /*other*/) : OutsideHelp() {}
    OutsideHelp& operator=(const OutsideHelp&) = default;
    ~OutsideHelp() { --alive; }

    static bool may_come() { return alive > 0; }

private:
    static inline constinit std::atomic<int> alive = 0;
};

} // namespace tutti::runtime
