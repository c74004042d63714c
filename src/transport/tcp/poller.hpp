#pragma once

#include "os/net/socket_set.hpp"
#include "transport/transport.hpp"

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

/// This process's TCP sockets.
class Poller {
public:
    /// Each owner in it is a Watcher.
    os::SocketSet& sockets() { return sockets_; }
    void watch(const os::Descriptor& socket, Watcher& watcher, std::uint32_t events) {
        sockets_.watch(socket, &watcher, events);
    }
    void close(os::Descriptor& socket) {
        sockets_.remove(socket);
        socket = {};
    }

    /// Has dispatch() call the watcher's on_patrol() at intervals, which are the first caller's.
    void patrol(Watcher& watcher, std::chrono::seconds interval);
    void stop_patrolling(Watcher& watcher) { std::erase(patrolled_, &watcher); }

    /// Tells the watchers of ready sockets. None may be destroyed meanwhile. True if there were any.
    bool dispatch(Recipient& recipient) {
        bool has_told = false;
        sockets_.for_each_ready([&](void* watcher) {
            if (!watcher)
                return go_on_patrol();
            static_cast<Watcher*>(watcher)->on_ready(recipient);
            has_told = true;
        });
        return has_told;
    }

private:
    void go_on_patrol();

    os::SocketSet sockets_;
    /// It is in the set with no watcher.
    os::Descriptor timer_;
    std::vector<Watcher*> patrolled_;
};

} // namespace tutti::transport::tcp
