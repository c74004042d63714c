// Doorbells, and the waits and threads that sleep on them. A lost wake-up shows as a deadlock.
#include "kernel.hpp"
#include "process.hpp"

#define pthread_join(thread, result) static_cast<void>(thread)

#include "engine/progress/progress.cpp"
#include "engine/progress/progress_thread.cpp"
#include "engine/progress/sleepers.cpp"
#include "engine/progress/wait.cpp"

namespace tutti {

Settings& read_settings_once() {
    static Settings without_spinning{.spin_microseconds = 0};
    return *(current_settings = &without_spinning);
}

} // namespace tutti

namespace tutti::engine {
namespace {

using enum model::Operation;

[[maybe_unused]] const Settings& settled_settings = settings();

void ring_without_fence() {
    Doorbells doorbells{};
    std::atomic<int> sent = 0;
    const auto receive = [&] {
        const LoneProcess process(doorbells, 0);
        for (const int count : {1, 2})
            wait_until([&] { return sent.load(std::memory_order_acquire) >= count; });
    };
    const auto send = [&] {
        for (const int count : {1, 2}) {
            sent.store(count, std::memory_order_release);
            doorbells[0].ring();
        }
    };
    model::run({{"receiver", receive}, {"sender", send}});
}
const model::Check doorbell{"sleep/doorbell", 5, ring_without_fence, {{"receiver", settling}}};

class Network final : public transport::Transport {
public:
    int arm() override { return 0; }
    transport::Capabilities capabilities() const override { return {}; }
    transport::Endpoint& endpoint_to(ProcessName /*peer*/) override { std::abort(); }
    bool try_release(ProcessName /*peer*/, bool /*has_ended*/) override { return true; }
    void lose(ProcessName /*peer*/, transport::Recipient& /*recipient*/) override {}
    bool poll(transport::Recipient& /*recipient*/) override { return false; }
    bool has_backlog() const override { return false; }
};

struct SharedProcess {
    SharedProcess() {
        kernel::reset_network();
        model::name("the bell", doorbells[0].program.state);
        model::name("the thread's bell", doorbells[0].progress_thread.state);
        own_state = states.data();
        lock.stop_biasing();
    }

    void open_network() {
        runtime.main_channel().network_ = &network;
        runtime.sleepers().open_socket();
    }

    Doorbells doorbells{};
    Lock lock;
    Runtime runtime{lock, doorbells, 0};
    std::array<ThreadState, 2> states;
    Network network;
};

/// Either the one that rings sees the socket's name, or the sleeper sees the ring. No nap makes up for it.
void ring_through_socket() {
    SharedProcess process;
    process.open_network();
    transport::shm::Bell& bell = process.doorbells[0].program;
    model::name("the socket's name", bell.socket);
    const std::uint32_t ticket = bell.arm();
    model::run({{"sleeper", [&] { process.runtime.sleepers().sleep(ticket, 0, std::chrono::hours(1)); }},
                {"waker", [&] { bell.wake(); }}});
}
const model::Check by_socket{
    "sleep/socket",
    4,
    ring_through_socket,
    {{"the socket's name", store, model::Order::release}, {"the socket's name", load, model::Order::acquire}}};

/// Two threads each wait for a packet, and either may read it. The first comes from the node, the second by the
/// network. In place of the first there may be a flag, as in a node's segment, which only its own thread reads.
void share_sleep(bool is_first_a_flag) {
    SharedProcess process;
    process.open_network();
    std::atomic<bool> is_in_inbox = false;
    std::atomic<bool> flag = false;
    std::array<bool, 2> has_come{};
    process.runtime.main_channel().read_packets = [&] {
        const std::array before = has_come;
        has_come[0] = is_in_inbox.load(std::memory_order_acquire);
        has_come[1] |= kernel::take_network_packet();
        return has_come != before;
    };
    std::atomic<bool> is_first_done = false;
    const auto wait_for = [&](int thread) {
        own_state = &process.states[thread];
        const Call call(process.lock, "", nullptr);
        wait_until([&] { return has_come[thread] || (thread == 0 && flag.load(std::memory_order_acquire)); });
    };
    // Whoever sleeps on the network must hand that over, since the second packet comes only after the first has left.
    const auto send = [&] {
        (is_first_a_flag ? flag : is_in_inbox).store(true, std::memory_order_release);
        process.doorbells[0].ring();
        while (!is_first_done.load(std::memory_order_relaxed))
            model::spin();
        kernel::send_network_packet();
    };
    model::run({{"first", [&] { wait_for(0), is_first_done.store(true, std::memory_order_relaxed); }},
                {"second", [&] { wait_for(1); }},
                {"sender", send}});
}
const model::Check sleepers{"sleep/sleepers", 2, [] { share_sleep(false); }};
const model::Check hand_over{"sleep/hand_over", 2, [] { share_sleep(true); }};

/// The thread has nothing to do, so it sleeps until it is woken.
void stop_progress_thread() {
    SharedProcess process;
    ProgressThread& thread = process.runtime.progress_thread();
    model::name("is_stopping", thread.is_stopping_);
    thread.thread_.emplace();
    model::run({{"thread", [&] { own_state = &process.states[0], thread.run(); }},
                {"program", [&] { own_state = &process.states[1], thread.stop(); }}});
}
const model::Check stopping{
    "sleep/stopping_the_progress_thread",
    4,
    stop_progress_thread,
    {{"is_stopping", store, model::Order::release}, {"the thread's bell", load, model::Order::acquire}}};

} // namespace
} // namespace tutti::engine
