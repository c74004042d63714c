#pragma once

#include "registry/proxy.hpp"
#include "runtime/dynamic/port_name.hpp"

/// How two separately started jobs meet, with no server and no file: one process of each swaps a
/// few bytes, such as its packed processes, after which each job can attach the other. Errors are of class port.
///
/// A meeting takes three messages: the caller's greeting with the secret, the answer, and the caller's confirmation.
/// The last makes both sides agree on whether they met, even when one gives up at that moment.
namespace tutti::runtime {

class Job;

/// A place to be called at, until it is destroyed. Several threads may accept on it.
class Port {
public:
    explicit Port(Job& job);

    std::string name() const { return name_.text(); }
    /// Makes those who are accepting on it give up.
    void close();

private:
    friend class Acceptance;
    struct Caller {
        registry::MessageStream channel;
        std::string greeting;
    };

    std::optional<Caller> take_caller();

    PortName name_;
    os::Descriptor listener_;
    std::mutex mutex_;
    bool is_closed_ = false;
    /// Connections whose greeting has not been taken yet, oldest first.
    std::list<registry::MessageStream> waiting_;
};

/// The wait for one caller at a port.
class Acceptance {
public:
    Acceptance(Port& port, std::string answer, os::Deadline timeout = os::never)
        : port_(port), answer_(std::move(answer)), timeout_(timeout) {}

    /// The caller's greeting, once they have met. Throws when the timeout has passed.
    std::optional<std::string> test(os::Deadline wait_until = registry::immediately);

private:
    bool advance();

    Port& port_;
    std::string answer_;
    os::Deadline timeout_;
    std::optional<Port::Caller> caller_;
};

/// A call to another job's port.
class Call {
public:
    /// Throws at once if the name is garbled or its port is closed.
    Call(Job& job, std::string_view port_name, std::string_view greeting, os::Deadline timeout = os::never);

    /// The other side's answer, once they have met. Throws if the port closes, or when the timeout has passed.
    std::optional<std::string> test(os::Deadline wait_until = registry::immediately);

private:
    registry::MessageStream channel_;
    os::Deadline timeout_;
};

} // namespace tutti::runtime
