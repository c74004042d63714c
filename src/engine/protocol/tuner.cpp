#include "engine/protocol/tuner.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace tutti::engine {
namespace {

/// The first turn after a change finds the caches as another method has left them.
constexpr int turns_in_trial = 3;
/// A trial takes about this share of the time until the next, or less while one method goes on winning.
constexpr double share_of_trials = 0.02;
constexpr int most_doublings = 4;
constexpr double fewest_turns_between = 64;
constexpr double most_turns_between = 1 << 14;

/// One copy leaves lines in the other's cache, and the program pays for those after the turn has been timed. Where work
/// counts, that is outweighed by the turns on a CPU that a pipeline needs, which are not timed either.
double handicap_of(int method, Tuner::Choice choice) {
    if (method < static_cast<int>(Method::get))
        return 1;
    return choice == Tuner::Choice::all ? 1.1 : 0.8;
}

} // namespace

void Tuner::record(double cost) {
    if (is_in_trial())
        costs_[trying_] = std::min(costs_[trying_], cost * handicap_of(trying_, choice_));
    if (--turns_left_ > 0 && !is_hopeless())
        return;
    if (trying_ == method_count)
        begin_trial();
    else if (trying_ + stride() < method_count)
        pass_to(trying_ + stride());
    else
        end_trial();
}

/// Cold caches can double the time of a method's first turn.
bool Tuner::is_hopeless() const {
    return is_in_trial() && costs_[trying_] > 2 * std::ranges::min(costs_);
}

void Tuner::begin_trial() {
    costs_.fill(std::numeric_limits<double>::infinity());
    pass_to(0);
}

void Tuner::pass_to(int method) {
    trying_ = method;
    turns_left_ = turns_in_trial;
}

void Tuner::end_trial() {
    const auto* const least = std::ranges::min_element(costs_);
    const auto winner = static_cast<Method>(least - costs_.begin());
    wins_in_a_row_ = winner == best_ ? std::min(wins_in_a_row_ + 1, most_doublings) : 0;
    best_ = winner;
    double turns_lost = 0;
    for (int method = 0; method < method_count; method += stride())
        turns_lost += turns_in_trial * (costs_[method] / *least - 1);
    trying_ = method_count;
    turns_left_ = static_cast<int>(std::min(
        std::max(turns_lost / share_of_trials, fewest_turns_between) * (1 << wins_in_a_row_), most_turns_between));
}

Tuners::Tuners(bool counts_work) : counts_work_(counts_work) {
    // One copy is the better guess where work counts, since it needs no second turn of the sender, and for messages
    // that outgrow the caches, of which a program may send too few for a trial.
    const Tuner::Choice choice = counts_work ? Tuner::Choice::least_work : Tuner::Choice::all;
    for (auto& of_kind : tuners_) {
        of_kind.fill(Tuner(choice, counts_work ? Method::get : Method::short_pipeline));
        of_kind.back() = Tuner(choice, Method::get);
    }
}

Method Tuners::begin(Count bytes, bool is_shared) {
    if (under_way_++ == 0) {
        const auto doublings = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bytes / (128 * kib))));
        timed_ = &tuners_[is_shared][std::min((doublings + 1) / 2, size_classes - 1)];
        bytes_ = 0;
        is_telling_ = true;
        start_ = Clock::now();
        work_ = {};
    }
    return timed_->next();
}

void Tuners::end(Count bytes, bool is_telling) {
    bytes_ += bytes;
    is_telling_ &= is_telling;
    if (--under_way_ > 0 || !is_telling_)
        return;
    const Nanoseconds taken = counts_work_ ? work_ : Nanoseconds(Clock::now() - start_);
    timed_->record((taken.count() + 1) / static_cast<double>(bytes_));
}

} // namespace tutti::engine
