#include "transport/tcp/stream.hpp"

#include "base/settings.hpp"
#include "os/net/inet_socket.hpp"
#include "runtime/process_table.hpp"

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

/// Every stream reads through this. It is small, so that most of a large payload is read straight into its place.
std::array<std::byte, 16 * kib> arriving;

/// Where jobs survive failures, the launcher must have its say first: it can let the job go on without a silent node.
std::chrono::seconds silence_limit() {
    return std::chrono::seconds(settings().link_timeout * (settings().survives_failures() ? 2 : 1));
}

/// Only the side that dialled has read its peer's contact data, and so knows its host already.
std::string with_host_of(ProcessName peer, const std::string& description) {
    const bool names_host = description.find(" on ") != std::string::npos;
    const auto process = names_host ? std::nullopt : runtime::ProcessTable::current().find(peer);
    return process ? fmt::format("{} on {}", description, process->host) : description;
}

} // namespace

Stream::Stream(Poller& poller, os::Descriptor socket, ProcessName peer, std::string description)
    : poller_(poller), socket_(std::move(socket)), reader_(peer), peer_(peer), description_(std::move(description)) {
    os::watch_for_silence(socket_, silence_limit());
    os::avoid_pacing(socket_);
    poller_.watch(socket_, *this, EPOLLIN);
    poller_.patrol(*this, silence_limit() / 4);
}

Stream::~Stream() {
    poller_.stop_patrolling(*this);
    end(0);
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
        // What the peer sent before it went may still be read, so the socket stays open.
        if (socket_ && errno != EPIPE && errno != ECONNRESET)
            end(errno);
        head = tail = {};
        return true;
    }
    const std::size_t written = std::max<ssize_t>(result, 0);
    const std::size_t of_head = std::min(written, head.size());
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
    if (has_room())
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
    const bool lands = gap.size() >= arriving.size() / 4;
    const std::span<std::byte> into = lands ? gap : arriving;
    const ssize_t bytes = recv(socket_.get(), into.data(), into.size(), 0);
    if (bytes <= 0) {
        // A peer that has stopped sending still reads, so a packet that is half written is finished first.
        if (socket_ && (bytes == 0 ? has_room() : errno != EAGAIN))
            end(bytes == 0 ? 0 : errno);
        return false;
    }
    latest_to_receive = this;
    if (lands)
        reader_.fill_gap(bytes, recipient);
    else
        reader_.consume(into.first(bytes), recipient);
    return true;
}

/// The kernel probes only a connection that is idle, and would go on resending on any other for a quarter of an hour.
void Stream::on_patrol() {
    if (socket_ && os::resends_in_vain(socket_, silence_limit()))
        end(ETIMEDOUT);
}

/// A peer that closes or resets has ended, and its launcher reports whether it should have. Silence is ours to report.
void Stream::end(int error) {
    poller_.close(socket_);
    if (latest_to_receive == this)
        latest_to_receive = nullptr;
    if (error != 0 && error != ECONNRESET)
        fail(ErrorClass::proc_aborted, "lost the connection {}: {}", with_host_of(peer_, description_),
             std::generic_category().message(error));
}

} // namespace tutti::transport::tcp
