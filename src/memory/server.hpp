#pragma once

#include "engine/process_set.hpp"
#include "memory/service.hpp"

#include <list>

namespace tutti::memory {

/// A target's end of the message path: starts a service for each origin that says hello.
class Server {
public:
    Server(const Home& home, engine::Context& context, const engine::ProcessSet& members);
    /// Every origin must have had all its replies.
    ~Server();

private:
    engine::Task greet(const Home& home, engine::Context& context, const engine::ProcessSet& members);

    std::list<Service> services_;
    engine::Receive hello_;
    engine::Routine routine_;
};

} // namespace tutti::memory
