#pragma once

#include "registry/message_stream.hpp"
#include "registry/operation.hpp"

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

namespace tutti::registry {

/// As a deadline: look, but do not wait.
inline constexpr os::Deadline immediately{};

class Proxy;

/// Where the answers to one request arrive. Those that come after its destruction are dropped.
class Ticket {
public:
    explicit Ticket(Proxy& proxy);
    Ticket(Ticket&& other) noexcept : proxy_(std::exchange(other.proxy_, nullptr)), number_(other.number_) {}
    ~Ticket();

    explicit operator bool() const { return proxy_ != nullptr; }
    std::uint64_t number() const { return number_; }
    /// The body of the next answer, or nothing if the deadline passes. Throws a refusal, or if the replica has gone.
    std::optional<std::string> next(os::Deadline deadline);
    std::string wait();

private:
    Proxy* proxy_;
    std::uint64_t number_;
};

/// A process's connection to a replica. Any number of threads may use it, and wait on it, at once.
class Proxy {
public:
    Proxy(os::Descriptor socket, ProcessName self);

    /// Sends a message that has no reply.
    void tell(Verb verb, std::string body = {}) { send({verb, 0, std::move(body)}); }
    Ticket ask(Verb verb, std::string body = {});

    /// Returns what each operation found. The replica answers without waiting for any other process.
    std::vector<Entries> execute(const Command& command);
    Entries execute_one(Operation operation);

    bool is_connected();
    const os::Descriptor& socket() const { return channel_.socket(); }
    os::Descriptor take_descriptor();

private:
    friend class Ticket;

    void send(const Message& message);
    std::optional<std::string> receive(std::uint64_t ticket, os::Deadline deadline);
    void sort_arrivals();
    void sleep(std::unique_lock<std::mutex>& lock, os::Deadline deadline);

    std::mutex mutex_;
    std::condition_variable poller_woke_;
    /// While one thread sleeps on the socket no other reads it, since that could take what would have woken the first.
    bool has_poller_ = false;
    MessageStream channel_;
    std::uint64_t last_ticket_ = 0;
    std::map<std::uint64_t, std::list<Message>> answers_;
    std::string why_closed_ = "the job's launcher has ended";
};

/// A subscription, an await or a trigger, cancelled on destruction.
class Watch {
public:
    /// Prepares the watch. It starts when a command that holds its operation() is executed.
    Watch(Proxy& proxy, Operation request);
    Watch(Watch&&) = default;
    ~Watch();
    /// Prepares and starts it.
    static Watch start(Proxy& proxy, Operation request);

    const Operation& operation() const { return request_; }
    /// The next event, or nothing if the deadline passes. Throws once what it watches has been cleaned up.
    std::optional<Event> next(os::Deadline deadline);

private:
    Proxy& proxy_;
    Ticket ticket_;
    Operation request_;
    /// Why no more events can come.
    std::optional<Error> end_;
};

} // namespace tutti::registry
