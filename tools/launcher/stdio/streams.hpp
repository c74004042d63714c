#pragma once

#include "launcher/daemon/reports.hpp"
#include "launcher/event_loop.hpp"

namespace tutti::launcher {

/// Bytes that pass between descriptors on two daemons: standard input and tunnels. Only so many are on their
/// way at a time, so a slow reader holds back its writer, and never the links that they share with the job's control.
class Streams {
public:
    explicit Streams(runtime::Branch& branch) : branch_(branch) {}

    /// Writes the launcher's standard input to `sink`.
    void fetch_input(os::Descriptor sink);
    /// Joins `socket` to a local socket on a daemon; see runtime/dynamic/tunnel.hpp.
    void dig_tunnel(os::Descriptor socket, DaemonId daemon, const std::string& socket_name);

    void handle(const ControlMessage& message);
    /// Ends the streams that lead to a lost daemon, or below it.
    void drop_under(DaemonId lost);
    /// Drops the streams that are over. Not to be called during a turn of the loop.
    void settle();
    void watch(EventLoop& loop);

private:
    enum class Purpose : std::uint8_t { input, tunnel };

    struct End {
        Purpose purpose{};
        DaemonId peer = root_daemon;
        os::Descriptor descriptor;
        bool reads = false;
        /// What has come and is yet to be written, and how much has gone that the peer has yet to write.
        std::string pending;
        Count in_flight = 0;
        bool has_peer_closed = false;
        bool is_over = false;
    };

    void open(End end, const std::string& socket_name = {});
    void accept(std::uint64_t id, Purpose purpose, const std::string& socket_name);
    void read(std::uint64_t id, End& end);
    void write(std::uint64_t id, End& end);
    void close(std::uint64_t id, End& end);

    runtime::Branch& branch_;
    /// The opener's end has an even id and the other the next one, since both may be here.
    std::map<std::uint64_t, End> ends_;
    std::uint64_t last_serial_ = 0;
    std::string buffer_;
};

} // namespace tutti::launcher
