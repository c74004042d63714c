#pragma once

#include "rma/emulation/origin.hpp"
#include "rma/native_origin.hpp"

namespace tutti::rma {

/// An origin's way to one target whose memory it has not mapped. An operation goes to the transport if that can do it
/// well, and otherwise to the emulation. Each call starts it and returns.
class Origin {
public:
    /// `refusals` counts the refused requests that no Completion reports. See Offer for `updates_only_words`.
    Origin(engine::MatchQueues& queues, const std::vector<Exposure>& exposures, Count& refusals,
           bool updates_only_words)
        : context_(queues.context), native_(queues.peer, exposures), emulated_(queues, refusals),
          uses_atomics_(updates_only_words && queues.peer.endpoint().capabilities().has_atomics) {}

    void put(const Buffer& from, const Place& to, Completion* completion);
    void get(const Buffer& to, const Place& from, Completion* completion);
    void update(const Update& update, const Place& at, Completion* completion);

    void put(const void* from, const Run& to);
    void get(void* to, const Run& from);
    void fetch_and_update(Operation operation, datatype::Element element, const void* operand, void* result,
                          const Run& at) {
        emulated_.fetch_and_update(operation, element, operand, result, at);
    }

    /// Later operations take effect only once the lock is granted.
    void lock(LockMode mode, Nesting nesting) { emulated_.lock(mode, nesting); }
    void unlock();
    bool holds_lock() const { return emulated_.holds_lock(); }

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
    void flush_native();

    const engine::Context& context_;
    NativeOrigin native_;
    EmulatedOrigin emulated_;
    bool uses_atomics_;
};

} // namespace tutti::rma
