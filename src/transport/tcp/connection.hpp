#pragma once

#include "os/net/dialler.hpp"
#include "runtime/job.hpp"
#include "runtime/modex.hpp"
#include "transport/tcp/stream.hpp"

#include <exception>
#include <optional>

namespace tutti::transport::tcp {

class Connection;

enum class Verdict : std::uint8_t {
    needless, ///< the two are, or are about to be, joined by another connection
    welcome,
    too_early, ///< their last connection has not been read to its end
    forgotten, ///< there is no connection to resume
};

/// The body of a handshake.
struct Greeting {
    ProcessName from;
    /// Counts in an answer.
    Verdict verdict{};
    /// 0 for a new connection; otherwise how often it will have been resumed after a reset.
    std::uint64_t epoch = 0;
    /// The bytes that have been read from it so far.
    std::uint64_t received = 0;

    static auto wire(auto& self) { return std::tie(self.from, self.verdict, self.epoch, self.received); }
};

/// What a process's connections share.
struct Site {
    static runtime::Component component() { return {"transport", "tcp", 1}; }

    runtime::Job& job;
    ProcessName self;
    runtime::Modex& modex;
    std::vector<os::Interface> interfaces;
    const os::Contact& contact;
    Poller poller;
    Streams streams;
    /// The connections that the next round of progress must attend to.
    std::vector<Connection*> busy;
};

/// The endpoint to one peer: finds and dials it on first use, unless it dials first, and dials it again after a reset.
class Connection final : public Endpoint, private Watcher, private Stream::Owner {
public:
    static constexpr Capabilities usual_capabilities{.largest_packet = largest_packet, .largest_loan = largest_loan};

    Connection(Site& site, ProcessName peer) : Endpoint(usual_capabilities), site_(site), peer_(peer) {}

    bool has_room() override;
    Posted send(Header header, std::span<const std::byte> payload, Haste haste) override;
    Posted lend(Header header, std::span<const std::byte> payload) override;

    /// Answers a dialler that has proved to be this peer.
    void answer(os::Handshake& caller, const Greeting& greeting);
    /// Goes on dialling, or sends what is waiting. True if anything happened.
    bool attend();
    /// Closes the connection, over several calls. True once nothing is left of it. It is dialled again if it is used.
    bool hang_up();
    void lose(Recipient& recipient);

private:
    enum class Stage : std::uint8_t { unused, dialling, awaiting_call, connected, unreachable, lost };

    void mark_busy();
    void forget_ended_stream();
    /// False while the peer's contact data is not here.
    bool begin_dialling();
    void dial_further();
    /// For a dialler that has no address left.
    void redial_or_give_up();
    /// A peer that cannot be reached may have died, which only its launcher can tell.
    void dial_or_await_verdict();
    void connect(os::Descriptor socket, const Greeting& theirs);
    /// Ends the dialling.
    void settle();
    std::string describe() const override;
    /// For the sockets of the dialler.
    void on_ready(Recipient& recipient) override;
    void on_reset() override;
    /// For a peer that turns out to have ended since the reset.
    void give_up_resuming();
    std::string greeting(std::uint64_t epoch, Verdict verdict = {}) const;

    Site& site_;
    ProcessName peer_;
    Stage stage_ = Stage::unused;
    bool is_busy_ = false;
    std::uint64_t epoch_ = 0;
    std::size_t sent_since_progress_ = 0;
    std::optional<Stream> stream_;

    struct Dialling {
        os::Dialler dialler;
        bool is_forgotten = false;
        int redials = 0;
    };
    std::unique_ptr<Dialling> dialling_;
    /// While the peer is unreachable: why, and when to say so.
    std::exception_ptr failure_;
    os::Deadline report_at_;
};

} // namespace tutti::transport::tcp
