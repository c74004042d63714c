#include "rma/emulation/target.hpp"

#include "engine/channel.hpp"
#include "engine/progress/wait.hpp"

namespace tutti::rma {

Target::Target(const Home& home, engine::Context& context, const engine::ProcessSet& members) {
    routine_.start(greet(home, context, members), engine::Runner::any_thread,
                   engine::only_channel(context.channel().index()));
}

Target::~Target() {
    hello_.cancel();
    engine::wait(routine_);
}

engine::Task Target::greet(const Home& home, engine::Context& context, const engine::ProcessSet& members) {
    for (;;) {
        hello_.start(context, nullptr, tag::hello, {});
        co_await hello_;
        if (hello_.is_cancelled())
            break;
        const ProcessName origin = hello_.envelope().source;
        handlers_.emplace_back(home, context.queues(origin), members.rank_of(origin));
    }
}

} // namespace tutti::rma
