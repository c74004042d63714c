#include "transport/tcp/stream.hpp"

#include "base/settings.hpp"
#include "os/net/inet_socket.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace tutti::transport::tcp {
namespace {

/// The first few messages of a burst leave one by one, so a halo exchange is under way while its program computes.
constexpr int burst_before_holding = 4;
/// Up to this, copying a payload behind its frame costs less than the kernel's handling of two buffers.
constexpr std::size_t largest_joined = 512;
constexpr std::size_t largest_kept = 4 * kib;
constexpr std::size_t least_history = 16 * kib;

/// Where jobs survive failures, the launcher must have its say first: it can let the job go on without a silent node.
std::chrono::seconds silence_limit() {
    return std::chrono::seconds(settings().link_timeout * (settings().survives_failures() ? 2 : 1));
}

} // namespace

Stream::Stream(Poller& poller, Streams& all, Owner& owner, os::Descriptor socket, ProcessName peer)
    : poller_(poller), all_(all), owner_(owner), reader_(peer) {
    take_socket(std::move(socket));
    poller_.patrol(*this, silence_limit() / 4);
}

Stream::~Stream() {
    poller_.stop_patrolling(*this);
    end();
}

void Stream::take_socket(os::Descriptor socket) {
    socket_ = std::move(socket);
    is_reset_ = is_holding_ = awaits_room_ = false;
    os::watch_for_silence(socket_, silence_limit());
    os::avoid_pacing(socket_);
    poller_.watch(socket_, *this, EPOLLIN);
}

void Stream::resume(os::Descriptor socket, std::uint64_t received_by_peer) {
    const std::uint64_t missing = sent_ - received_by_peer;
    if (missing > history_.size())
        fail_as_lost(fmt::format("it was reset with {} bytes on their way, too many to send again", missing));
    remainder_.insert(remainder_.begin(), history_.end() - static_cast<std::ptrdiff_t>(missing), history_.end());
    history_.resize(history_.size() - missing);
    sent_ = received_by_peer;
    take_socket(std::move(socket));
}

void Stream::keep(std::span<const std::byte> head, std::span<const std::byte> tail) {
    sent_ += head.size() + tail.size();
    if (head.size() + tail.size() > largest_kept)
        return history_.clear();
    if (history_.size() > 2 * least_history - largest_kept)
        history_.erase(history_.begin(), history_.end() - least_history);
    history_.insert(history_.end(), head.begin(), head.end());
    history_.insert(history_.end(), tail.begin(), tail.end());
}

void Stream::send(Header header, std::span<const std::byte> payload, Haste haste) {
    // The kernel holds these, not we: if the program stays away, the next acknowledgement or a timer sends them.
    is_holding_ = haste == Haste::may_wait && ++burst_ > burst_before_holding;
    start(header, payload, is_holding_ ? MSG_MORE : 0);
    remainder_.insert(remainder_.end(), loan_.begin(), loan_.end());
    loan_ = {};
}

void Stream::lend(Header header, std::span<const std::byte> payload) {
    is_holding_ = false;
    start(header, payload, 0);
}

void Stream::start(Header header, std::span<const std::byte> payload, int flags) {
    struct {
        Frame frame;
        std::array<std::byte, largest_joined> payload;
    } joined;
    joined.frame = {header, payload.size()};
    const std::size_t copied = payload.size() <= largest_joined ? payload.size() : 0;
    std::copy_n(payload.begin(), copied, joined.payload.begin());
    std::span<const std::byte> head(reinterpret_cast<const std::byte*>(&joined), sizeof(Frame) + copied);
    loan_ = payload.subspan(copied);
    write(head, loan_, flags);
    remainder_.assign(head.begin(), head.end());
}

bool Stream::write(std::span<const std::byte>& head, std::span<const std::byte>& tail, int flags) {
    std::array<iovec, 2> parts{
        {{const_cast<std::byte*>(head.data()), head.size()}, {const_cast<std::byte*>(tail.data()), tail.size()}}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    flags |= MSG_NOSIGNAL;
    const ssize_t result =
        tail.empty() ? ::send(socket_.get(), head.data(), head.size(), flags) : sendmsg(socket_.get(), &message, flags);
    if (result < 0 && errno != EAGAIN) {
        if (!socket_) {
            head = tail = {};
            return true;
        }
        if (errno != EPIPE && errno != ECONNRESET)
            on_end(errno);
        // What the peer sent before may still be read, so the socket stays open.
        is_reset_ = true;
        return false;
    }
    const std::size_t written = std::max<ssize_t>(result, 0);
    const std::size_t of_head = std::min(written, head.size());
    keep(head.first(of_head), tail.first(written - of_head));
    head = head.subspan(of_head);
    tail = tail.subspan(written - of_head);
    if (const bool is_full = !head.empty() || !tail.empty(); std::exchange(awaits_room_, is_full) != is_full)
        poller_.watch(socket_, *this, is_full ? EPOLLIN | EPOLLOUT : EPOLLIN);
    return written > 0;
}

bool Stream::flush() {
    burst_ = 0;
    if (std::exchange(is_holding_, false))
        os::push_held_bytes(socket_);
    if (is_flushed() || is_reset_)
        return false;
    std::span<const std::byte> head = remainder_;
    const bool moved = write(head, loan_, 0);
    remainder_.erase(remainder_.begin(), remainder_.end() - std::ssize(head));
    return moved;
}

void Stream::stop_sending() {
    if (!std::exchange(has_stopped_sending_, true))
        shutdown(socket_.get(), SHUT_WR);
}

void Stream::on_ready(Recipient& recipient) {
    receive(recipient);
}

bool Stream::receive(Recipient& recipient) {
    const std::span<std::byte> gap = reader_.gap();
    const bool lands = gap.size() >= all_.arriving.size() / 4;
    const std::span<std::byte> into = lands ? gap : all_.arriving;
    const ssize_t bytes = recv(socket_.get(), into.data(), into.size(), 0);
    if (bytes <= 0) {
        // A peer that has stopped sending still reads, so a packet that is half written is finished first.
        if (socket_ && (bytes == 0 ? is_flushed() || is_reset_ : errno != EAGAIN))
            on_end(bytes == 0 ? 0 : errno);
        return false;
    }
    all_.latest = this;
    received_ += bytes;
    if (lands)
        reader_.fill_gap(bytes, recipient);
    else
        reader_.consume(into.first(bytes), recipient);
    return true;
}

/// The kernel probes only a connection that is idle, and would go on resending on any other for a quarter of an hour.
void Stream::on_patrol() {
    if (socket_ && os::resends_in_vain(socket_, silence_limit()))
        on_end(ETIMEDOUT);
}

/// A peer that closes has ended, and its launcher reports whether it should have. Silence is ours to report.
void Stream::on_end(int error) {
    const bool was_reset = is_reset_ || error == ECONNRESET || error == EPIPE;
    if (was_reset && !has_stopped_sending_) {
        drop_socket();
        return owner_.on_reset();
    }
    end();
    if (error != 0 && !was_reset)
        fail_as_lost(std::generic_category().message(error));
}

void Stream::drop_socket() {
    poller_.close(socket_);
    is_reset_ = true;
    if (all_.latest == this)
        all_.latest = nullptr;
}

void Stream::end() {
    drop_socket();
    is_reset_ = false;
    remainder_.clear();
    loan_ = {};
}

void Stream::fail_as_lost(std::string_view reason) const {
    fail(ErrorClass::proc_aborted, "lost the connection {}: {}", owner_.describe(), reason);
}

} // namespace tutti::transport::tcp
