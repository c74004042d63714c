#include "rma/reminder.hpp"

#include "engine/progress/wait.hpp"
#include "runtime/job.hpp"

#include <algorithm>

namespace tutti::rma {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
using Clock = std::chrono::steady_clock;

/// A prompt reply comes within these, and so never waits behind a reading of the clock.
constexpr std::uint64_t untimed_rounds = 32;
constexpr nanoseconds first_patience = 20us;
/// Where processes take turns on a CPU, a silent target is usually just waiting for its turn.
constexpr nanoseconds first_patience_if_oversubscribed = 300us;
constexpr nanoseconds longest_patience = 4ms;
constexpr Count bytes_per_nanosecond = 4;

} // namespace

Reminder::~Reminder() {
    engine::wait_until([&] { return !is_scheduled_; });
}

// The summons is sent from here, since a deferred task that runs counts as progress and would keep a long wait from
// sleeping.
bool Reminder::is_ready() {
    if (answered_ == asked_)
        return true;
    if (patience_ == 0ns) {
        start_timing();
    } else if (const Clock::time_point now = Clock::now(); now >= due_) {
        target_.summon();
        patience_ = std::min(2 * patience_, longest_patience);
        due_ = now + patience_;
    }
    return false;
}

void Reminder::start_timing() {
    const bool is_oversubscribed = runtime::Job::current().is_oversubscribed();
    if (is_oversubscribed || ++silent_rounds_ > untimed_rounds) {
        patience_ = is_oversubscribed ? first_patience_if_oversubscribed : first_patience;
        due_ = Clock::now() + patience_ + nanoseconds(bytes_ / bytes_per_nanosecond);
    }
}

} // namespace tutti::rma
