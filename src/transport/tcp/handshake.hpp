#pragma once

#include "base/process_name.hpp"
#include "os/net/contact.hpp"
#include "transport/tcp/poller.hpp"

// A dialler sends a greeting and the listener answers with one. Nothing else is read from a connection, or written to
// it, until both have shown their secrets.
namespace tutti::transport::tcp {

using os::Contact, os::Listening, os::Secret;

enum class Verdict : std::uint64_t {
    needless, ///< the two are, or are about to be, joined by another connection
    welcome,
    too_early, ///< their last connection has not been read to its end
    forgotten, ///< there is no connection to resume
};

struct Greeting {
    Secret secret;
    ProcessName from;
    /// Counts in an answer.
    Verdict verdict{};
    /// 0 for a new connection; otherwise how often it will have been resumed after a reset.
    std::uint64_t epoch = 0;
    /// The bytes that have been read from it so far.
    std::uint64_t received = 0;
};

/// A connection that is not yet trusted.
class Handshake final : public Watcher {
public:
    class Owner {
    public:
        /// The handshake is closed afterwards, unless its socket has been taken.
        virtual void on_greeting(Handshake& handshake, const Greeting& greeting) = 0;
        virtual void on_failure(Handshake& handshake, int error) = 0;

    protected:
        ~Owner() = default;
    };

    /// For an accepted connection.
    Handshake(Poller& poller, Owner& owner, os::Descriptor socket);
    /// For one that is being dialled: sends `greeting` once it is up.
    Handshake(Poller& poller, Owner& owner, os::Descriptor socket, const Greeting& greeting, std::string place);

    bool is_closed() const { return !socket_; }
    bool has_hung_up() const;
    /// The address that was dialled, for error messages.
    const std::string& place() const { return place_; }

    bool send(const Greeting& greeting);
    os::Descriptor take_socket() { return std::move(socket_); }
    void close() { poller_.close(socket_); }

private:
    void on_ready(Recipient& recipient) override;
    void give_up(int error);

    Poller& poller_;
    Owner& owner_;
    os::Descriptor socket_;
    std::string place_;
    /// First the one to send, if any, and then the one that is being read.
    Greeting greeting_;
    bool must_send_ = false;
    std::size_t bytes_read_ = 0;
};

} // namespace tutti::transport::tcp
