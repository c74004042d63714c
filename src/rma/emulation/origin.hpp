#pragma once

#include "engine/protocol/send.hpp"
#include "rma/emulation/protocol.hpp"
#include "rma/locks.hpp"

namespace tutti::rma {

/// An origin's end of the emulation, to one target. Each call sends a request and returns; a flush waits for replies.
class EmulatedOrigin {
public:
    /// `refusals` counts the refused requests that no Completion reports.
    EmulatedOrigin(engine::MatchQueues& queues, Count& refusals);

    void put(const Buffer& from, const Place& to, Completion* completion);
    void get(const Buffer& to, const Place& from, Completion* completion);
    void update(const Update& update, const Place& at, Completion* completion);

    void put(const void* from, const Run& to);
    void get(void* to, const Run& from);
    void fetch_and_update(Operation operation, datatype::Element element, const void* operand, void* result,
                          const Run& at);

    /// Later requests wait at the target until the lock is granted.
    void lock(LockMode mode, Nesting nesting);
    void unlock();
    bool holds_lock() const { return holds_lock_; }
    bool awaits_lock() const { return answered_ < lock_request_; }
    bool is_flushed() const { return answered_ == asked_; }

    /// Waits until the requests given so far have been carried out.
    void flush() const { await(asked_); }
    /// Waits until none of them needs the caller's buffers.
    void flush_locally() const { await(last_borrower_); }
    /// In a broken region, where a flush throws, waits until no request is under way.
    void wait_for_end() const;

private:
    class Pending;

    /// The local ends of a request.
    struct Buffers {
        Buffer operand;
        Buffer result;
        const std::byte* expected = nullptr;
    };

    void access(Request request, const Place& place, const Buffers& buffers, Completion* completion);
    /// `type` is null for a row of predefined elements.
    void send(const Request& request, const Buffers& buffers, Completion* completion = nullptr,
              std::vector<std::byte>* type = nullptr);
    void send_payload(Pending& pending, const RequestMessage* unsent, std::vector<std::byte>* type,
                      const Buffer* long_operand);
    void await(std::uint64_t replies) const;

    engine::MatchQueues& queues_;
    Count& refusals_;
    engine::Send hello_;
    std::uint64_t asked_ = 0;
    std::uint64_t answered_ = 0;
    /// The number of the last request that goes on using a buffer of the caller's.
    std::uint64_t last_borrower_ = 0;
    std::uint64_t lock_request_ = 0;
    bool holds_lock_ = false;
};

} // namespace tutti::rma
