#pragma once

#include "os/descriptor.hpp"
#include "transport/network.hpp"

#include <sys/epoll.h>

#include <array>
#include <vector>

namespace tutti::transport::tcp {

/// The owner of a socket, which is told when the socket is ready.
class Watcher {
public:
    virtual void on_ready(Recipient& recipient) = 0;
    virtual void on_patrol() {}

protected:
    ~Watcher() = default;
};

/// The set of this process's TCP sockets.
class Poller {
public:
    Poller();

    int descriptor() const { return set_.get(); }

    /// Adds the socket, or changes what is awaited of it and by whom.
    void watch(const os::Descriptor& socket, Watcher& watcher, std::uint32_t events) {
        epoll_event event{events, {&watcher}};
        if (epoll_ctl(set_.get(), EPOLL_CTL_MOD, socket.get(), &event) != 0 &&
            epoll_ctl(set_.get(), EPOLL_CTL_ADD, socket.get(), &event) != 0)
            fail_with_errno(ErrorClass::other, "cannot watch a socket");
    }

    /// Has dispatch() call the watcher's on_patrol() at intervals, which are the first caller's.
    void patrol(Watcher& watcher, std::chrono::seconds interval);
    void stop_patrolling(Watcher& watcher) { std::erase(patrolled_, &watcher); }

    /// Closing alone would leave the socket in the set for as long as a forked child holds it.
    void close(os::Descriptor& socket) {
        if (socket)
            epoll_ctl(set_.get(), EPOLL_CTL_DEL, socket.get(), nullptr);
        socket = {};
    }

    /// Tells the watchers of ready sockets. None may be destroyed meanwhile. True if there were any.
    bool dispatch(Recipient& recipient) {
        std::array<epoll_event, 32> events;
        const int ready = epoll_wait(set_.get(), events.data(), events.size(), 0);
        bool has_told = false;
        for (int i = 0; i < ready; ++i) {
            if (auto* watcher = static_cast<Watcher*>(events[i].data.ptr)) {
                watcher->on_ready(recipient);
                has_told = true;
            } else {
                go_on_patrol();
            }
        }
        return has_told;
    }

private:
    void go_on_patrol();

    os::Descriptor set_;
    /// It is in the set with no watcher.
    os::Descriptor timer_;
    std::vector<Watcher*> patrolled_;
};

} // namespace tutti::transport::tcp
