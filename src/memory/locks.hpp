#pragma once

#include "base/numbers.hpp"
#include "base/process_name.hpp"

#include <atomic>
#include <span>

// The locks of one process's part of a region. They may lie in shared memory, and are valid as zeros.
namespace tutti::memory {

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

/// A readers-writer lock that is granted in the order asked (Mellor-Crummey and Scott's fair ticket lock), so a process
/// that polls under it starves nobody. Each counter has the writers in its low half and the readers in its high half.
class EpochLock {
public:
    using Ticket = std::uint64_t;

    Ticket request(LockMode mode) { return requests_.fetch_add(weight(mode)); }
    bool is_granted(LockMode mode, Ticket ticket) const {
        return ((releases_.load() ^ ticket) & counted_by(mode)) == 0;
    }
    void record_holder(int rank) { last_holder_.store(rank, std::memory_order_relaxed); }
    /// The rank that holds it exclusively, or the last to join those that share it.
    int last_holder() const { return last_holder_.load(std::memory_order_relaxed); }

    /// True if a request may have been waiting for this.
    bool release(LockMode mode) {
        const Ticket released = releases_.fetch_add(weight(mode)) + weight(mode);
        return ((requests_.load() ^ released) & counted_by(mode)) != 0;
    }

private:
    static Ticket weight(LockMode mode) { return mode == LockMode::shared ? Ticket{1} << 32 : 1; }
    /// A reader conflicts with writers only.
    static Ticket counted_by(LockMode mode) { return mode == LockMode::shared ? UINT32_MAX : UINT64_MAX; }

    std::atomic<Ticket> requests_;
    std::atomic<Ticket> releases_;
    std::atomic<int> last_holder_;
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

/// A place in the queue for an epoch lock. While it lives, releases wake this process.
class LockRequest {
public:
    LockRequest(const LockTable& table, EpochLock& lock, LockMode mode);
    LockRequest(const LockRequest&) = delete;
    LockRequest& operator=(const LockRequest&) = delete;
    ~LockRequest();

    bool is_granted() const { return lock_.is_granted(mode_, ticket_); }

private:
    EpochLock& lock_;
    LockMode mode_;
    EpochLock::Ticket ticket_;
    Locks* waiter_ = nullptr;
};

} // namespace tutti::memory
