#include "transport/tcp/handshake.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace tutti::transport::tcp {

Handshake::Handshake(Poller& poller, Owner& owner, os::Descriptor socket)
    : poller_(poller), owner_(owner), socket_(std::move(socket)) {
    poller_.watch(socket_, *this, EPOLLIN);
}

Handshake::Handshake(Poller& poller, Owner& owner, os::Descriptor socket, const Greeting& greeting, std::string place)
    : poller_(poller), owner_(owner), socket_(std::move(socket)), place_(std::move(place)), greeting_(greeting),
      must_send_(true) {
    poller_.watch(socket_, *this, EPOLLOUT);
}

bool Handshake::has_hung_up() const {
    return os::wait_for(socket_.get(), POLLRDHUP, os::Deadline{});
}

/// A new connection's buffer always takes a whole greeting.
bool Handshake::send(const Greeting& greeting) {
    return ::send(socket_.get(), &greeting, sizeof greeting, MSG_NOSIGNAL) == sizeof greeting;
}

void Handshake::on_ready(Recipient& /*recipient*/) {
    if (is_closed())
        return;
    if (std::exchange(must_send_, false)) {
        if (const int error = os::pending_error(socket_); error != 0 || !send(greeting_))
            return give_up(error != 0 ? error : errno);
        poller_.watch(socket_, *this, EPOLLIN);
        return;
    }
    const ssize_t bytes =
        recv(socket_.get(), reinterpret_cast<char*>(&greeting_) + bytes_read_, sizeof greeting_ - bytes_read_, 0);
    if (bytes <= 0) {
        if (bytes == 0 || errno != EAGAIN)
            give_up(bytes == 0 ? ECONNRESET : errno);
        return;
    }
    bytes_read_ += bytes;
    if (bytes_read_ == sizeof greeting_) {
        owner_.on_greeting(*this, greeting_);
        close();
    }
}

void Handshake::give_up(int error) {
    close();
    owner_.on_failure(*this, error);
}

} // namespace tutti::transport::tcp
