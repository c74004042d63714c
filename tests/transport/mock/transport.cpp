// A transport that is as awkward as the interface allows, put around a real network, which carries its packets. It
// demands registration, answers "retry", reorders operations and completions, and lets a put take effect long after
// it has completed.
//
// MOCK_TRANSPORT lists what it has: put, get, atomic. With "refusals", registrations and posts are now and then
// refused; with "failures", operations now and then fail. It prints each of the first three that it has carried out.
#include "transport/transport.hpp"
#include "adapter.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <random>
#include <vector>

namespace mock {
namespace {

bool has(std::string_view word) {
    return std::string_view(std::getenv("MOCK_TRANSPORT")).find(word) != std::string_view::npos;
}

/// What all endpoints share.
struct Fabric {
    Fabric(ProcessName self, const Capabilities& capabilities)
        : self(self), capabilities(capabilities), adapter(self), random(self.rank) {}

    bool one_in(unsigned odds) { return random() % odds == 0; }
    /// Whether to answer "retry".
    bool balks() {
        const bool does = one_in(5);
        has_balked |= does;
        return does;
    }

    const ProcessName self;
    const Capabilities capabilities;
    Adapter adapter;
    std::mt19937 random;
    bool has_balked = false;
    const bool refuses = has("refusals");
    const bool fails = has("failures");
};

Capabilities with_access(Capabilities can) {
    can.can_put = has("put");
    can.can_get = has("get");
    can.has_atomics = has("atomic");
    can.is_offloaded = true;
    can.largest_access = 100'000;
    return can;
}

class MockEndpoint final : public Endpoint {
public:
    MockEndpoint(Fabric& fabric, ProcessName peer, Endpoint& network)
        : Endpoint(fabric.capabilities), fabric_(fabric), peer_(peer), network_(network) {}

    bool has_room() override { return network_.has_room(); }
    Posted send(Header header, std::span<const std::byte> payload, Haste haste) override {
        return fabric_.balks() ? Posted::retry : network_.send(header, payload, haste);
    }
    Posted lend(Header header, std::span<const std::byte> payload) override {
        return fabric_.balks() ? Posted::retry : network_.lend(header, payload);
    }

    Posted put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
               Completion& completion) override {
        return copy(Verb::put, {const_cast<std::byte*>(from.data()), from.size()}, local, to, completion);
    }
    Posted get(std::span<std::byte> to, const Registration& local, RemoteAddress from,
               Completion& completion) override {
        return copy(Verb::get, to, local, from, completion);
    }
    Posted atomic(const Atomic& atomic, RemoteAddress word, Completion& completion) override {
        if (!capabilities().has_atomics)
            refuse("an atomic is posted to a transport that has none");
        if (fabric_.refuses && peer_.rank == fabric_.self.rank + 1)
            return Posted::unsupported;
        return post({{Verb::atomic, word, sizeof atomic.operand, atomic}, atomic.result, {}, &completion});
    }
    Posted flush(Completion& completion) override {
        if (fabric_.balks())
            return Posted::retry;
        steps_.push_back({.completion = &completion, .is_flush = true});
        return Posted::pending;
    }

    bool is_busy() const { return !steps_.empty(); }

    /// Takes one step at random, if it may come next.
    bool poll() {
        if (steps_.empty())
            return false;
        const auto chosen = steps_.begin() + static_cast<long>(fabric_.random() % steps_.size());
        const auto must_wait_for = [&](const Step& earlier) {
            return chosen->is_flush ? earlier.request.verb != Verb::get
                                    : earlier.is_atomic() && chosen->is_atomic() &&
                                          chosen->request.atomic.kind == Atomic::Kind::read;
        };
        if (std::any_of(steps_.begin(), chosen, must_wait_for))
            return true;
        Step step = std::move(*chosen);
        steps_.erase(chosen);
        const std::error_code error = step.is_flush ? std::error_code() : carry_out(step);
        if (step.completion)
            step.completion->completed(error);
        return true;
    }

    void cancel_all() {
        for (const Step& step : std::exchange(steps_, {}))
            if (step.completion)
                step.completion->completed(std::make_error_code(std::errc::operation_canceled));
    }

private:
    struct Step {
        bool is_atomic() const { return !is_flush && request.verb == Verb::atomic; }

        Request request;
        void* data = nullptr;
        /// That of `data`, if it needs one. It is checked when the memory is used.
        RemoteAddress local;
        Completion* completion = nullptr;
        bool is_flush = false;
        /// The data of a put that has completed.
        std::vector<std::byte> on_the_wire;
    };

    Posted copy(Verb verb, std::span<std::byte> memory, const Registration& local, RemoteAddress remote,
                Completion& completion) {
        if (!(verb == Verb::put ? capabilities().can_put : capabilities().can_get) ||
            std::ssize(memory) > capabilities().largest_access)
            refuse("a put or get is beyond the capabilities");
        const std::byte* start = fabric_.adapter.look_up(local.start, 0, Access::read);
        const RemoteAddress within = local.start + (memory.data() - start);
        Step step{{verb, remote, std::ssize(memory)}, memory.data(), within, &completion};
        if (verb == Verb::get || !fabric_.one_in(3))
            return post(std::move(step));
        fabric_.adapter.look_up(within, std::ssize(memory), Access::read);
        const Posted answer = post({.request = step.request, .on_the_wire = {memory.begin(), memory.end()}});
        return answer == Posted::pending ? Posted::done : answer;
    }

    Posted post(Step step) {
        constexpr std::size_t deepest = 16;
        if (fabric_.balks() || steps_.size() >= deepest)
            return Posted::retry;
        if (fabric_.refuses && !step.is_atomic() && fabric_.one_in(16))
            return Posted::unsupported;
        steps_.push_back(std::move(step));
        return Posted::pending;
    }

    std::error_code carry_out(Step& step) {
        if (step.local)
            fabric_.adapter.look_up(step.local, step.request.bytes,
                                    step.request.verb == Verb::put ? Access::read : Access::read_and_write);
        if (fabric_.fails && step.completion && fabric_.one_in(8))
            return std::make_error_code(std::errc::io_error);
        if (!fabric_.adapter.ask(peer_, step.request, step.on_the_wire.empty() ? step.data : step.on_the_wire.data()))
            return std::make_error_code(std::errc::operation_canceled);
        if (!std::exchange(was_used.at(static_cast<int>(step.request.verb)), true))
            std::fprintf(stderr, "mock transport: used %s\n",
                         std::array{"put", "get", "atomic"}.at(static_cast<int>(step.request.verb)));
        return {};
    }

    static inline std::array<bool, 3> was_used{};

    Fabric& fabric_;
    ProcessName peer_;
    Endpoint& network_;
    std::deque<Step> steps_;
};

class MockTransport final : public Transport {
public:
    MockTransport(Transport* network, ProcessName self)
        : network_(network), fabric_(self, with_access(network->capabilities())) {}

    Capabilities capabilities() const override { return fabric_.capabilities; }
    Endpoint& endpoint_to(ProcessName peer) override {
        return endpoints_.try_emplace(peer, fabric_, peer, network_->endpoint_to(peer)).first->second;
    }
    bool try_release(ProcessName peer, bool has_ended) override {
        if (endpoints_.at(peer).is_busy())
            refuse("an endpoint is released with operations pending");
        return network_->try_release(peer, has_ended) && endpoints_.erase(peer) > 0;
    }
    void lose(ProcessName peer, Recipient& recipient) override {
        network_->lose(peer, recipient);
        endpoints_.at(peer).cancel_all();
    }
    Registration register_memory(std::span<std::byte> memory, Access access) override {
        return fabric_.refuses && fabric_.one_in(8) ? Registration{} : fabric_.adapter.register_memory(memory, access);
    }

    bool poll(Recipient& recipient) override {
        bool moved = network_->poll(recipient) || std::exchange(fabric_.has_balked, false);
        for (auto& [peer, endpoint] : endpoints_)
            moved |= endpoint.poll();
        return moved;
    }
    bool has_backlog() const override { return is_any_busy() || network_->has_backlog(); }
    int arm() override { return is_any_busy() ? is_busy : network_->arm(); }

private:
    bool is_any_busy() const {
        return fabric_.has_balked ||
               std::ranges::any_of(endpoints_, [](const auto& each) { return each.second.is_busy(); });
    }

    std::unique_ptr<Transport> network_;
    Fabric fabric_;
    std::map<ProcessName, MockEndpoint> endpoints_;
};

} // namespace
} // namespace mock

extern "C" [[gnu::visibility("default")]] mock::Transport* tutti_wrap_network(mock::Transport* network,
                                                                              tutti::ProcessName self) {
    return new mock::MockTransport(network, self);
}
