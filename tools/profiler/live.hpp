#pragma once

#include "os/descriptor.hpp"

#include <functional>
#include <list>
#include <thread>

namespace tutti::profiler {

/// Serves the page on loopback, from a thread of its own, to those who know the token in its address.
class LiveServer {
public:
    /// Port 0 is any free one. Throws if it is taken.
    LiveServer(std::uint16_t port, std::function<std::string()> current_json);
    ~LiveServer();

    std::string address() const;

private:
    struct Client {
        os::Descriptor socket;
        os::Deadline deadline;
        std::string request;
        /// What is left to send, once the request is whole.
        std::string answer;
    };

    void run();
    /// False once the client is done with.
    bool serve(Client& client) const;
    std::string answer(std::string_view request) const;

    std::function<std::string()> current_json_;
    std::string token_;
    os::Descriptor listener_;
    os::Pipe stop_ = os::make_pipe();
    std::list<Client> clients_;
    std::thread thread_;
};

} // namespace tutti::profiler
