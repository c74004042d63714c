#pragma once

#include "transport/tcp/frame_reader.hpp"
#include "transport/tcp/poller.hpp"

#include <vector>

namespace tutti::transport::tcp {

/// Packets over one established connection. The kernel queues them; at most one packet's remainder waits here.
class Stream final : public Watcher {
public:
    /// `description` names both ends, for the error if the connection is lost.
    Stream(Poller& poller, os::Descriptor socket, ProcessName peer, std::string description);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    bool has_room() const { return remainder_.empty() && loan_.empty(); }
    void send(Header header, std::span<const std::byte> payload, Haste haste);
    void lend(Header header, std::span<const std::byte> payload);
    /// Sends what was held back for company, and what lacked room. True if any of the latter left.
    bool flush();

    /// Needs room. The peer reads all that was sent, finishes its own packet and closes, which ends the stream.
    void stop_sending();
    bool has_stopped_sending() const { return has_stopped_sending_; }
    bool has_ended() const { return !socket_; }

    /// Reads what has come. True if there was anything.
    bool receive(Recipient& recipient);
    /// The stream that last had bytes to read, if any.
    static Stream* latest() { return latest_to_receive; }

private:
    void on_ready(Recipient& recipient) override;
    void on_patrol() override;
    /// Writes what the kernel takes, and shortens the two by that.
    bool write(std::span<const std::byte>& head, std::span<const std::byte>& tail, int flags);
    void start(Header header, std::span<const std::byte> payload, int flags);
    void end(int error);

    Poller& poller_;
    os::Descriptor socket_;
    FrameReader reader_;
    ProcessName peer_;
    std::string description_;
    std::vector<std::byte> remainder_;
    std::span<const std::byte> loan_;
    int burst_ = 0;
    bool is_holding_ = false;
    bool awaits_room_ = false;
    bool has_stopped_sending_ = false;

    static inline Stream* latest_to_receive = nullptr;
};

} // namespace tutti::transport::tcp
