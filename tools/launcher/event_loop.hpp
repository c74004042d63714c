#pragma once

#include "os/descriptor.hpp"

#include <poll.h>

#include <functional>
#include <map>
#include <vector>

namespace tutti::launcher {

/// Waits for descriptors and timers. A watch lasts one turn, so there is none to cancel; what a handler uses must
/// stay alive until the turn is over.
class EventLoop {
public:
    using Handler = std::function<void()>;

    void watch(int descriptor, short events, Handler handler);
    /// Makes this turn end by the deadline.
    void wake_by(os::Deadline deadline) { deadline_ = std::min(deadline_, deadline); }
    void after(std::chrono::milliseconds delay, Handler handler);

    /// Sleeps until something is ready, then runs the handlers in the order that they were given, and the timers.
    void turn();

private:
    std::vector<pollfd> watched_;
    std::vector<Handler> handlers_;
    std::multimap<os::Deadline, Handler> timers_;
    os::Deadline deadline_ = os::never;
};

} // namespace tutti::launcher
