#pragma once

#include "base/numbers.hpp"
#include "transport/tcp/frame_reader.hpp"
#include "transport/tcp/poller.hpp"

#include <vector>

namespace tutti::transport::tcp {

class Stream;

/// What a process's streams share.
struct Streams {
    /// Every stream reads through this. It is small, so that most of a large payload is read straight into its place.
    std::array<std::byte, 16 * kib> arriving;
    /// The one that last had bytes to read, if any.
    Stream* latest = nullptr;
};

/// Packets over one established connection. The kernel queues them; at most one packet's remainder waits here.
///
/// A connection that is reset can go on over a new socket, from the byte that each side has read. Only the latest small
/// packets are kept for that, since a copy of the large ones would slow every job down.
class Stream final : public Watcher {
public:
    class Owner {
    public:
        /// The stream has no room until it is resumed or ended.
        virtual void on_reset() = 0;
        /// Names both ends, for an error.
        virtual std::string describe() const = 0;

    protected:
        ~Owner() = default;
    };

    Stream(Poller& poller, Streams& all, Owner& owner, os::Descriptor socket, ProcessName peer);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    bool has_room() const { return is_flushed() && !is_reset_; }
    void send(Header header, std::span<const std::byte> payload, Haste haste);
    void lend(Header header, std::span<const std::byte> payload);
    /// Sends what was held back for company, and what lacked room. True if any of the latter left.
    bool flush();

    /// Needs room. The peer reads all that was sent, finishes its own packet and closes, which ends the stream.
    void stop_sending();
    bool has_stopped_sending() const { return has_stopped_sending_; }
    bool has_ended() const { return !socket_ && !is_reset_; }
    /// Drops what waits, and all that is sent later.
    void end();

    std::uint64_t bytes_received() const { return received_; }
    /// Stops reading the socket, which the peer says has been reset.
    void drop_socket();
    /// Throws if the peer lacks bytes that are no longer kept.
    void resume(os::Descriptor socket, std::uint64_t received_by_peer);

    /// Reads what has come. True if there was anything.
    bool receive(Recipient& recipient);

private:
    void on_ready(Recipient& recipient) override;
    void on_patrol() override;
    /// Writes what the kernel takes, and shortens the two by that.
    bool write(std::span<const std::byte>& head, std::span<const std::byte>& tail, int flags);
    void start(Header header, std::span<const std::byte> payload, int flags);
    bool is_flushed() const { return remainder_.empty() && loan_.empty(); }
    void take_socket(os::Descriptor socket);
    void keep(std::span<const std::byte> head, std::span<const std::byte> tail);
    /// 0 stands for the end of the file.
    void on_end(int error);
    [[noreturn]] void fail_as_lost(std::string_view reason) const;

    Poller& poller_;
    Streams& all_;
    Owner& owner_;
    os::Descriptor socket_;
    FrameReader reader_;
    std::vector<std::byte> remainder_;
    std::span<const std::byte> loan_;
    int burst_ = 0;
    bool is_holding_ = false;
    bool awaits_room_ = false;
    bool has_stopped_sending_ = false;
    /// From the moment that a write finds it so, though what came before is still read, until it is resumed or ended.
    bool is_reset_ = false;
    std::uint64_t sent_ = 0;
    std::uint64_t received_ = 0;
    /// The last of the bytes that the kernel has taken.
    std::vector<std::byte> history_;
};

} // namespace tutti::transport::tcp
