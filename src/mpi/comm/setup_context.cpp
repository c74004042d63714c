#include "mpi/comm/setup_context.hpp"

#include "base/announced_text.hpp"
#include "base/wire.hpp"
#include "engine/liveness.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "mpi/comm/communicator.hpp"

#include <bit>

namespace tutti::mpi {
namespace {

constexpr int broadcast_tag = 0;
constexpr int swap_tag = 1;

struct Outcome {
    ErrorClass failure = ErrorClass::success;
    /// The result, or else the reason.
    std::string text;

    static auto wire(auto& self) { return std::tie(self.failure, self.text); }
};

Outcome attempt(const std::function<std::string()>& make) {
    try {
        return {.text = make()};
    } catch (const Error& error) {
        return {error.error_class(), error.what()};
    }
}

void require_message(const engine::Receive& receive, const engine::Context& context) {
    if (!receive.is_cancelled())
        return;
    context.require_unrevoked();
    engine::fail_for_dead_process(receive.envelope().source);
}

} // namespace

SetupContext::SetupContext(engine::ContextId id, const Communicator* parent)
    : context_(id, parent ? parent->context().channel() : engine::main_channel()) {
    if (parent)
        context_->depend_on(parent->context());
}

void SetupContext::broadcast(const engine::ProcessSet& among, int root, const engine::Payload& data) {
    context_->depend_on(among);
    const int place = (among.own_rank() - root + among.size()) % among.size();
    const auto queues = [&](int other) -> engine::MatchQueues& {
        return context_->queues(among[(other + root) % among.size()]);
    };
    const auto from_parent = static_cast<int>(std::bit_floor(static_cast<unsigned>(place)));
    if (place > 0) {
        engine::Receive receive;
        receive.start(queues(place - from_parent), broadcast_tag, data);
        engine::wait(receive);
        require_message(receive, *context_);
    }
    for (int distance = place > 0 ? 2 * from_parent : 1; place + distance < among.size(); distance *= 2) {
        engine::Send send;
        send.start(queues(place + distance), broadcast_tag, data);
        engine::wait(send);
    }
}

void SetupContext::broadcast(const engine::ProcessSet& among, int root, std::string& text) {
    Count length = std::ssize(text);
    broadcast(among, root, {&length, sizeof length});
    if (among.own_rank() != root)
        text = room_for_text(length);
    broadcast(among, root, {text.data(), length});
}

std::string SetupContext::share(const engine::ProcessSet& among, int root, const std::function<std::string()>& make) {
    std::string news = among.own_rank() == root ? wire::encode(attempt(make)) : "";
    broadcast(among, root, news);
    auto outcome = wire::decode<Outcome>(news);
    if (outcome.failure != ErrorClass::success)
        throw Error(outcome.failure, outcome.text);
    return std::move(outcome.text);
}

void SetupContext::swap(ProcessName partner, const engine::Payload& out, const engine::Payload& in) {
    engine::MatchQueues& queues = context_->queues(partner);
    engine::Receive receive;
    engine::Send send;
    receive.start(queues, swap_tag, in);
    send.start(queues, swap_tag, out);
    engine::wait(receive);
    engine::wait(send);
    require_message(receive, *context_);
}

std::string SetupContext::swap(ProcessName partner, const std::string& text) {
    const Count length = std::ssize(text);
    Count answer_length = 0;
    swap(partner, {&length, sizeof length}, {&answer_length, sizeof answer_length});
    std::string answer = room_for_text(answer_length);
    swap(partner, {text.data(), length}, {answer.data(), answer_length});
    return answer;
}

} // namespace tutti::mpi
