#pragma once

#include "runtime/modex.hpp"
#include "transport/tcp/handshake.hpp"
#include "transport/tcp/stream.hpp"

#include <exception>
#include <list>
#include <optional>

namespace tutti::transport::tcp {

class Connection;

/// What a process's connections share.
struct Site {
    static runtime::Component component() { return {"transport", "tcp", 1}; }

    ProcessName self;
    runtime::Modex& modex;
    std::vector<os::Interface> interfaces;
    Contact contact;
    Poller poller;
    Streams streams;
    /// The connections that the next round of progress must attend to.
    std::vector<Connection*> busy;
};

/// The link to one peer: finds and dials it on first use, unless it dials first, and dials it again after a reset.
class Connection final : public Link, private Handshake::Owner, private Stream::Owner {
public:
    Connection(Site& site, ProcessName peer) : site_(site), peer_(peer) {}

    bool has_room() override;
    void send(Header header, std::span<const std::byte> payload, Haste haste) override;
    void lend(Header header, std::span<const std::byte> payload) override;

    /// Answers a dialler that has proved to be this peer.
    void answer(Handshake& caller, const Greeting& greeting);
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
    /// A peer that cannot be reached may have died, which only its launcher can tell.
    void dial_or_await_verdict();
    void connect(os::Descriptor socket, const Greeting& theirs);
    /// Ends the dialling.
    void settle();
    std::string describe() const;
    void on_greeting(Handshake& attempt, const Greeting& greeting) override;
    void on_failure(Handshake& attempt, int error) override;
    void on_reset() override;
    /// For a peer that turns out to have ended since the reset.
    void give_up_resuming();
    Greeting greeting(const Secret& secret, std::uint64_t epoch, Verdict verdict = {}) const;

    Site& site_;
    ProcessName peer_;
    Stage stage_ = Stage::unused;
    bool is_busy_ = false;
    /// Its attempts cannot be destroyed while the poller may still tell them of events.
    bool is_dialling_stale_ = false;
    std::uint64_t epoch_ = 0;
    std::size_t sent_since_progress_ = 0;
    std::optional<Stream> stream_;

    struct Dialling {
        Contact contact;
        std::vector<Listening> untried;
        std::list<Handshake> attempts;
        os::Deadline next_attempt;
        std::string failures;
        /// Whether nobody listens there any more, or someone else does.
        bool was_refused = false;
        int redials = 0;
    };
    std::unique_ptr<Dialling> dialling_;
    /// While the peer is unreachable: why, and when to say so.
    std::exception_ptr failure_;
    os::Deadline report_at_;
};

} // namespace tutti::transport::tcp
