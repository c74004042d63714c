#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"
#include "runtime/hang/outside_help.hpp"

#include <atomic>
#include <chrono>
#include <optional>
#include <span>

// The locks of one process's part of a region. They may lie in shared memory, and are valid as zeros.
namespace tutti::rma {

/// Makes updates atomic. Taking it is the one hardware atomic of an update, whatever the type, size and alignment, and
/// leaves the update free to use vector instructions. Its holder never waits.
class UpdateLock {
public:
    static constexpr int nobody = -1;

    bool try_acquire(int rank) {
        int free = 0;
        return holder_after_.compare_exchange_strong(free, rank + 1);
    }
    void release() { holder_after_.store(0, std::memory_order_release); }
    int holder() const { return holder_after_.load(std::memory_order_relaxed) - 1; }

private:
    std::atomic<int> holder_after_;
};

enum class LockMode : std::uint8_t { none, shared, exclusive };

/// A readers-writer lock that is granted in the order asked, so a process that polls under it starves nobody. But a
/// reader may overtake writers that are waiting for other readers, since those may in turn be waiting for it.
class EpochLock {
public:
    /// How many have asked before: the writers in its low half, and the readers in its high half.
    using Ticket = std::uint64_t;

    Ticket request(LockMode mode) { return requests_.fetch_add(weight(mode)); }
    /// Whether those who asked before, and conflict, have had their turn.
    bool is_turn_of(LockMode mode, Ticket ticket) const;
    /// Whether no holder conflicts.
    bool admits(LockMode mode) const { return admits(mode, holders_); }
    bool try_enter(LockMode mode);
    /// True if a request may have been waiting for this.
    bool release(LockMode mode);

    /// How often in a row readers have run out of patience since a writer last got in.
    std::atomic<int>& overtakings() { return overtakings_; }

private:
    static constexpr int one_writer = -1;

    static Ticket weight(LockMode mode) { return mode == LockMode::shared ? Ticket{1} << 32 : 1; }
    static bool admits(LockMode mode, int holders) { return mode == LockMode::shared ? holders >= 0 : holders == 0; }

    std::atomic<Ticket> requests_;
    /// The writers that have left, and the readers that have entered.
    std::atomic<Ticket> served_;
    /// The number of readers, or one_writer. This alone excludes; the tickets only order.
    std::atomic<int> holders_;
    std::atomic<int> overtakings_;
};

struct Locks {
    alignas(2 * cache_line) UpdateLock update;
    alignas(2 * cache_line) EpochLock epoch;
    /// How many of the region's epoch locks the part's owner is waiting for, and its name once that is any.
    alignas(cache_line) std::atomic<int> awaited;
    ProcessName owner;
};

/// The locks of all the parts that this process can reach by loads and stores.
struct LockTable {
    /// Releases one of the table's epoch locks, and wakes the processes that may be next.
    void release(EpochLock& lock, LockMode mode) const;

    std::span<Locks> all;
    Locks* own = nullptr;
};

/// Whether the process that asks for a lock holds another, and so is likely to be waited for.
enum class Nesting : std::uint8_t { outermost, nested };

/// A place in the queue for an epoch lock. While it lives, releases wake this process.
///
/// A reader overtakes once its patience has run out. That doubles with each overtaking, so it comes to outlast the
/// readers' epochs, and the writer gets in.
class LockRequest {
public:
    LockRequest(const LockTable& table, EpochLock& lock, LockMode mode, Nesting nesting);
    LockRequest(const LockRequest&) = delete;
    LockRequest& operator=(const LockRequest&) = delete;
    ~LockRequest();

    /// True from the first time that it succeeds.
    bool try_acquire();
    bool may_succeed();
    /// Whether the passing of time may yet let it in, which nothing announces.
    bool is_patient() const { return patience_.has_value(); }

private:
    struct Patience {
        std::chrono::steady_clock::time_point end;
        runtime::OutsideHelp from_the_clock;
    };

    EpochLock& lock_;
    LockMode mode_;
    EpochLock::Ticket ticket_;
    bool is_held_ = false;
    bool may_overtake_ = false;
    int overtakings_ = 0;
    std::optional<Patience> patience_;
    Locks* waiter_ = nullptr;
};

} // namespace tutti::rma
