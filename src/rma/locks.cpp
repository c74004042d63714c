#include "rma/locks.hpp"

#include "engine/runtime.hpp"

#include <algorithm>

namespace tutti::rma {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::microseconds outermost_patience = 1s;
constexpr std::chrono::microseconds nested_patience = 200us;
constexpr int most_doublings = 30;

/// The counts wrap round.
bool has_reached(std::uint32_t count, std::uint32_t mark) {
    return static_cast<std::int32_t>(count - mark) >= 0;
}

} // namespace

EpochLock::Ticket EpochLock::request(LockMode mode) {
    if (is_exposed_)
        claims_.by_processors += weight(mode);
    return requests_.fetch_add(weight(mode));
}

bool EpochLock::is_turn_of(LockMode mode, Ticket ticket) const {
    const Ticket served = served_;
    return has_reached(served, ticket) && (mode == LockMode::shared || has_reached(served >> 32, ticket >> 32));
}

bool EpochLock::try_enter(LockMode mode) {
    for (int holders = holders_; admits(mode, holders);) {
        if (!holders_.compare_exchange_weak(holders, mode == LockMode::shared ? holders + 1 : one_writer))
            continue;
        if (mode == LockMode::shared)
            served_ += weight(mode);
        else
            overtakings_.store(0, std::memory_order_relaxed);
        return true;
    }
    return false;
}

bool EpochLock::release(LockMode mode) {
    if (is_exposed_)
        claims_.by_processors -= weight(mode);
    if (mode == LockMode::shared)
        return --holders_ == 0 && requests_ != served_;
    holders_.store(0, std::memory_order_release);
    const Ticket served = served_ += weight(mode);
    return requests_ != served;
}

void LockTable::release(EpochLock& lock, LockMode mode) const {
    if (!lock.release(mode))
        return;
    for (const Locks& part : all)
        if (part.awaited > 0)
            engine::current_runtime().address_of(part.owner).doorbell->ring();
}

LockRequest::LockRequest(const LockTable& table, EpochLock& lock, LockMode mode, Nesting nesting)
    : lock_(lock), mode_(mode), ticket_(lock.request(mode)) {
    if (try_acquire())
        return;
    if (mode == LockMode::shared) {
        overtakings_ = std::min(lock.overtakings().load(), most_doublings);
        const auto first = nesting == Nesting::nested ? nested_patience : outermost_patience;
        patience_ = Patience{std::chrono::steady_clock::now() + first * (1 << overtakings_), {}};
    }
    waiter_ = table.own;
    if (waiter_->owner == ProcessName{})
        waiter_->owner = engine::current_runtime().job().self();
    ++waiter_->awaited;
}

bool LockRequest::may_succeed() {
    if (patience_ && std::chrono::steady_clock::now() >= patience_->end) {
        patience_.reset();
        may_overtake_ = true;
    }
    return (may_overtake_ || lock_.is_turn_of(mode_, ticket_)) && lock_.admits(mode_);
}

bool LockRequest::try_acquire() {
    if (is_held_ || !may_succeed() || !lock_.try_enter(mode_))
        return is_held_;
    if (may_overtake_ && !lock_.is_turn_of(mode_, ticket_))
        lock_.overtakings() = overtakings_ + 1;
    patience_.reset();
    return is_held_ = true;
}

LockRequest::~LockRequest() {
    if (waiter_)
        --waiter_->awaited;
}

} // namespace tutti::rma
