#include "engine/progress/progress_thread.hpp"

#include "engine/channel.hpp"
#include "engine/fault/deadlock_probe.hpp"
#include "engine/progress/call.hpp"
#include "engine/progress/progress.hpp"
#include "os/thread.hpp"
#include "runtime/job.hpp"

namespace tutti::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using transport::shm::Doorbell;

/// An origin that has been answered usually asks again at once, and a wake-up costs about as much as this.
constexpr std::chrono::microseconds linger = 50us;
/// How long the thread leaves a network to a program that is reading it, or to work that no packet will announce.
constexpr std::chrono::microseconds network_pause = 1ms;

/// What a turn in the engine leaves the thread to sleep on.
struct Outlook {
    /// The network's descriptor, or -1.
    int descriptor = -1;
    /// Whether to pause before watching the descriptor.
    bool pauses = false;
    /// Whether to take another turn after the pause, whatever happens.
    bool has_work = false;
};

Outlook take_turn() {
    const Call inside("the progress thread", nullptr);
    Clock::time_point leave_at;
    do {
        if (progress_in_background())
            leave_at = Clock::now() + linger;
        else
            relax_cpu();
    } while (!Call::is_lock_wanted() && Clock::now() < leave_at);
    if (leave_at != Clock::time_point{})
        begin_idle_epoch();

    transport::Network* network = Channel::get().network();
    if (!network)
        return {};
    const int descriptor = network->prepare_to_sleep();
    const bool was_needed = leave_at != Clock::time_point{} && !Call::is_lock_wanted();
    const bool has_work = descriptor < 0 || !is_at_rest();
    return {descriptor, has_work || !was_needed, has_work};
}

} // namespace

Ref<ProgressThread> ProgressThread::share() {
    if (!instance)
        instance = new ProgressThread;
    else if (Channel::get().network())
        instance->doorbell_.summon(); // The network may be younger than the thread's sleep.
    return instance;
}

ProgressThread::ProgressThread() : doorbell_(Channel::get().doorbell()) {
    Call::allow_threads();
    thread_ = os::start_thread(os::Duty::progress, [this] { run(); });
}

void ProgressThread::stop() {
    if (const Ref<ProgressThread> running = instance)
        running->join();
}

ProgressThread::~ProgressThread() {
    join();
}

void ProgressThread::join() {
    if (stopping_.exchange(true))
        return;
    instance = nullptr;
    doorbell_.summon();
    const Unlocked outside;
    pthread_join(thread_, nullptr);
}

void ProgressThread::run() const try {
    const std::atomic<std::uint32_t>& summonses = doorbell_.summonses;
    std::optional<Sentry> sentry;
    for (std::uint32_t seen = summonses; !stopping_; seen = summonses) {
        const Outlook outlook = take_turn();
        if (outlook.pauses)
            os::futex_wait(summonses, seen, network_pause);
        if (outlook.has_work)
            continue;
        if (outlook.descriptor >= 0) {
            if (!sentry)
                sentry.emplace(doorbell_, &Doorbell::summon);
            sentry->watch(outlook.descriptor);
        }
        while (summonses == seen)
            os::futex_wait(summonses, seen, 24h);
    }
} catch (const Error& error) {
    runtime::Job::current().abort(1, fmt::format("cannot go on serving one-sided calls: {}", error.what()));
}

} // namespace tutti::engine
