#include "launcher/event_loop.hpp"

#include "base/error.hpp"

namespace tutti::launcher {

void EventLoop::watch(int descriptor, short events, Handler handler) {
    watched_.push_back({descriptor, events, 0});
    handlers_.push_back(std::move(handler));
}

void EventLoop::after(std::chrono::milliseconds delay, Handler handler) {
    timers_.emplace(os::Clock::now() + delay, std::move(handler));
}

void EventLoop::turn() {
    if (!timers_.empty())
        wake_by(timers_.begin()->first);
    const int timeout = os::poll_timeout(std::exchange(deadline_, os::never));
    if (::poll(watched_.data(), watched_.size(), timeout) < 0 && errno != EINTR)
        fail_with_errno(ErrorClass::other, "cannot wait for the ranks");
    for (std::size_t index = 0; index < watched_.size(); ++index)
        if (watched_[index].revents != 0)
            handlers_[index]();
    watched_.clear();
    handlers_.clear();
    while (!timers_.empty() && timers_.begin()->first <= os::Clock::now())
        timers_.extract(timers_.begin()).mapped()();
}

} // namespace tutti::launcher
