#include "memory/server.hpp"

#include "engine/wait.hpp"

namespace tutti::memory {

Server::Server(const Home& home, engine::Context& context, const engine::ProcessSet& members) {
    routine_.start(greet(home, context, members), engine::Runner::any_thread);
}

Server::~Server() {
    hello_.cancel();
    engine::wait(routine_);
}

engine::Task Server::greet(const Home& home, engine::Context& context, const engine::ProcessSet& members) {
    for (;;) {
        hello_.start(context, nullptr, tag::hello, {});
        co_await hello_;
        if (hello_.is_cancelled())
            break;
        const ProcessName origin = hello_.envelope().source;
        services_.emplace_back(home, context.lane(origin), members.rank_of(origin));
    }
}

} // namespace tutti::memory
