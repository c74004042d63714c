#pragma once

#include "os/descriptor.hpp"

#include <sys/epoll.h>

#include <array>

namespace tutti::os {

/// An epoll set, in which each descriptor has an owner.
class SocketSet {
public:
    SocketSet();

    /// It is readable while any member is ready.
    const Descriptor& descriptor() const { return set_; }

    /// Adds the socket, or changes what is awaited of it and by whom.
    void watch(const Descriptor& socket, void* owner, std::uint32_t events);
    /// Must precede the closing, which would leave the socket in the set for as long as a forked child holds it.
    void remove(const Descriptor& socket);

    /// Passes `visit` the owner of each of some sockets that are ready.
    template <typename Visit>
    void for_each_ready(Visit visit) {
        std::array<epoll_event, 32> events;
        const int ready = epoll_wait(set_.get(), events.data(), events.size(), 0);
        for (int index = 0; index < ready; ++index)
            visit(events[index].data.ptr);
    }

private:
    Descriptor set_;
};

} // namespace tutti::os
