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
    /// The connections that the next round of progress must attend to.
    std::vector<Connection*> busy;
};

/// The link to one peer: finds and dials it on first use, unless it dials first.
class Connection final : public Link, private Handshake::Owner {
public:
    Connection(Site& site, ProcessName peer) : site_(site), peer_(peer) {}

    bool has_room() override;
    void send(Header header, std::span<const std::byte> payload, Haste haste) override;
    void lend(Header header, std::span<const std::byte> payload) override;

    /// Answers a dialler that has proved to be this peer.
    void answer(Handshake& caller);
    /// Goes on dialling, or sends what is waiting. True if anything happened.
    bool attend();
    /// Closes the connection, over several calls. True once nothing is left of it. It is dialled again if it is used.
    bool hang_up();
    void lose(Recipient& recipient);

private:
    enum class Stage : std::uint8_t { unused, dialling, awaiting_call, connected, unreachable, lost };

    void mark_busy();
    void forget_ended_stream();
    void dial_further();
    /// A peer that cannot be reached may have died, which only its launcher can tell.
    void dial_or_await_verdict();
    void connect(os::Descriptor socket);
    std::string describe() const;
    void on_greeting(Handshake& attempt, const Greeting& greeting) override;
    void on_failure(Handshake& attempt, std::string_view reason) override;

    Site& site_;
    ProcessName peer_;
    Stage stage_ = Stage::unused;
    bool is_busy_ = false;
    std::size_t sent_since_progress_ = 0;
    std::optional<Stream> stream_;

    struct Dialling {
        Contact contact;
        std::vector<Listening> untried;
        std::list<Handshake> attempts;
        os::Deadline next_attempt;
        std::string failures;
    };
    std::unique_ptr<Dialling> dialling_;
    /// While the peer is unreachable: why, and when to say so.
    std::exception_ptr failure_;
    os::Deadline report_at_;
};

} // namespace tutti::transport::tcp
