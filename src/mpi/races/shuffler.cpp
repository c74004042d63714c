#include "mpi/races/shuffler.hpp"

#include "base/numbers.hpp"
#include "engine/progress/progress.hpp"
#include "mpi/check/origins.hpp"

#include <thread>

namespace tutti::mpi::races {
namespace {

using namespace std::chrono_literals;

constexpr auto shortest_delay = 20us;
/// A budget pays for one part in so many of the time, and starts with what it would have saved up in `savings`.
constexpr int time_per_delay = 10;
constexpr auto savings = 2s;

/// What a seed does with all sends, or with all collectives.
enum class Habit : std::uint8_t { never, sometimes, always };
enum : std::uint64_t { of_buffering = 1, of_collectives };

/// Half of the seeds make nothing wait, since waiting also hides races.
Habit habit_of(std::uint64_t seed, std::uint64_t question) {
    constexpr std::array habits{Habit::never, Habit::never, Habit::sometimes, Habit::always};
    return habits[mix(mix(seed, 0), question) % habits.size()];
}

} // namespace

bool Waiting::decide(std::uint64_t question, std::uint64_t occasion) const {
    const Habit habit = habit_of(seed_, question);
    return habit == Habit::always || (habit == Habit::sometimes && mix(mix(seed_, question), occasion) % 2 == 0);
}

bool Waiting::may_withhold_buffering() const {
    return habit_of(seed_, of_buffering) != Habit::never;
}

bool Waiting::withholds_buffering(std::uint64_t transfer) const {
    return decide(of_buffering, mix(transfer, static_cast<std::uint64_t>(rank_)));
}

bool Waiting::synchronises(std::uint64_t collective) const {
    return decide(of_collectives, collective);
}

Shuffler::Shuffler(std::uint64_t seed, int rank) : dice_(mix(mix(seed, 0), static_cast<std::uint64_t>(rank))) {}

/// Zero half of the time, and otherwise of any order of magnitude.
os::Clock::duration Shuffler::draw_delay(Budget& budget) {
    const os::Deadline now = os::Clock::now();
    const std::size_t doublings = pick(2 * budget.size());
    if (doublings >= budget.size() || now < budget[doublings])
        return {};
    const auto delay = shortest_delay * (1 << doublings);
    budget[doublings] = std::max(budget[doublings], now - savings) + time_per_delay * std::ssize(budget) * delay;
    return delay;
}

void Shuffler::delay_send() {
    std::this_thread::sleep_for(draw_delay(sends_));
}

void Shuffler::linger() {
    constexpr int most_rounds = 64;
    const os::Clock::duration delay = draw_delay(choices_[check::Origin::here().site]);
    std::this_thread::sleep_for(delay);
    for (int round = 0; delay.count() > 0 && round < most_rounds && engine::progress(); ++round) {
    }
}

bool Shuffler::holds_test_back() {
    const os::Deadline now = os::Clock::now();
    if (holds_back_ && now >= tests_fail_until_)
        tests_fail_until_ = now + draw_delay(tests_);
    return holds_back_ && now < tests_fail_until_;
}

} // namespace tutti::mpi::races
