#pragma once

#include "os/net/handshake.hpp"

#include <list>

namespace tutti::os {

/// Calls an AuthenticatedListener at each of its addresses in turn. One that stays silent holds the next up for only a
/// moment. It never blocks.
class Dialler {
public:
    struct Answer {
        std::string body;
        Descriptor socket;
    };
    struct Failure {
        std::string place() const;
        std::string cause() const;

        Listening at;
        /// An errno; 0 for an attempt that is still under way.
        int error = 0;
    };

    /// The attempts' sockets are watched for `owner`, who then calls hear(). Each has `patience` to connect.
    Dialler(SocketSet& sockets, void* owner, Contact listener, std::vector<Listening> places, std::string body,
            std::chrono::seconds patience);

    const Contact& listener() const { return listener_; }

    /// Starts the next attempt, if it is due.
    void dial_further();
    /// When that will be, unless none is left.
    std::optional<Deadline> next_dial() const;
    /// Carries the attempts on, and gives the answer to one of them if the listener has proved itself.
    std::optional<Answer> hear();
    /// Has every address tried again.
    void start_over() { dialled_ = 0; }

    bool has_run_out() const { return attempts_.empty() && dialled_ == places_.size(); }
    /// In the order in which they failed; those still under way come last.
    std::vector<Failure> failures() const;

private:
    struct Attempt : Handshake {
        using Handshake::Handshake;

        Listening at;
        bool has_connected = false;
    };

    std::optional<std::string> advance(Attempt& attempt) const;

    SocketSet& sockets_;
    void* owner_;
    Contact listener_;
    std::vector<Listening> places_;
    std::string body_;
    std::chrono::seconds patience_;
    std::size_t dialled_ = 0;
    Deadline next_dial_;
    std::list<Attempt> attempts_;
    std::vector<Failure> failures_;
};

/// Waits for a connection to an AuthenticatedListener that admits by subject. Throws an error that names both hosts and
/// each address that was tried, at the latest when TUTTI_LINK_TIMEOUT has passed.
Descriptor dial_subject(const Contact& listener, Subject subject);

} // namespace tutti::os
