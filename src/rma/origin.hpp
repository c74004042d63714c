#pragma once

#include "rma/emulation/origin.hpp"
#include "rma/native_origin.hpp"

namespace tutti::rma {

/// What keeps a region's updates atomic.
enum class Updates : std::uint8_t {
    under_lock,         ///< the part's UpdateLock
    words_by_processor, ///< each is of one word, and its processor's atomics may meet it there with no lock
    words_by_adapter,   ///< likewise, but words of 64 bits that are exposed for atomics are left to the part's adapter
};

/// An origin's way to one target whose memory it has not mapped. An operation goes to the transport if that can do it
/// well, and otherwise to the emulation. Most calls only start it.
class Origin {
public:
    /// `refusals` counts the refused requests that no Completion reports.
    Origin(engine::MatchQueues& queues, const std::vector<Exposure>& exposures, Count& refusals, Updates updates);

    void put(const Buffer& from, const Place& to, Completion* completion);
    void get(const Buffer& to, const Place& from, Completion* completion);
    void update(const Update& update, const Place& at, Completion* completion);

    void put(const void* from, const Run& to);
    void get(void* to, const Run& from);
    void fetch_and_update(Operation operation, const Datatype& type, const void* operand, void* result, const Run& at);

    /// Later operations take effect only once the lock is granted.
    void lock(LockMode mode, Nesting nesting);
    /// For another thread than the one in lock(), before its own operations.
    void await_claim() const;
    void unlock();
    bool holds_lock() const { return is_claiming_ || claimed_ != LockMode::none || emulated_.holds_lock(); }

    /// Lets a flush of this target overlap with those of others.
    void start_flush() { native_.start_flush(); }
    /// Waits until the operations given so far have taken effect.
    void flush();
    /// Waits until none of them needs the caller's buffers.
    void flush_locally() const;
    /// In a broken region, where a flush throws, waits until no operation is under way.
    void wait_for_end() const;

private:
    /// Only the emulation can wait at the target for a lock.
    bool goes_natively(Count bytes) const {
        return native_.pays_for(bytes) && !emulated_.awaits_lock() && !context_.is_revoked();
    }
    bool try_update_by_adapter(const Update& update, const Place& at, Completion* completion);
    void flush_native();

    const engine::Context& context_;
    NativeOrigin native_;
    EmulatedOrigin emulated_;
    Updates updates_;
    /// Whether the target's locks can be taken by the adapter.
    bool has_claims_;
    bool is_claiming_ = false;
    LockMode claimed_ = LockMode::none;
};

} // namespace tutti::rma
