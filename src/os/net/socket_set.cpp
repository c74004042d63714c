#include "os/net/socket_set.hpp"

#include "base/error.hpp"
#include "os/descriptor_limit.hpp"

namespace tutti::os {

SocketSet::SocketSet()
    : set_(Descriptor::checked(open_past_soft_limit([] { return epoll_create1(EPOLL_CLOEXEC); }),
                               "watch the network")) {}

void SocketSet::watch(const Descriptor& socket, void* owner, std::uint32_t events) {
    epoll_event event{events, {owner}};
    if (epoll_ctl(set_.get(), EPOLL_CTL_MOD, socket.get(), &event) != 0 &&
        epoll_ctl(set_.get(), EPOLL_CTL_ADD, socket.get(), &event) != 0)
        fail_with_errno(ErrorClass::other, "cannot watch a socket");
}

void SocketSet::remove(const Descriptor& socket) {
    if (socket)
        epoll_ctl(set_.get(), EPOLL_CTL_DEL, socket.get(), nullptr);
}

} // namespace tutti::os
