#include "transport/tcp/poller.hpp"

#include "os/descriptor_limit.hpp"

#include <sys/timerfd.h>
#include <unistd.h>

namespace tutti::transport::tcp {

void Poller::patrol(Watcher& watcher, std::chrono::seconds interval) {
    if (!timer_) {
        const auto make_timer = [] { return timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK); };
        timer_ = os::Descriptor::checked(os::open_past_soft_limit(make_timer), "make a timer");
        const itimerspec times{.it_interval = {interval.count(), 0}, .it_value = {interval.count(), 0}};
        if (timerfd_settime(timer_.get(), 0, &times, nullptr) != 0)
            fail_with_errno(ErrorClass::other, "cannot set a timer");
        sockets_.watch(timer_, nullptr, EPOLLIN);
    }
    patrolled_.push_back(&watcher);
}

void Poller::go_on_patrol() {
    if (std::uint64_t expiries = 0; ::read(timer_.get(), &expiries, sizeof expiries) > 0)
        for (Watcher* watcher : patrolled_)
            watcher->on_patrol();
}

} // namespace tutti::transport::tcp
