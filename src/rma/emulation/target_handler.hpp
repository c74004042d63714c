#pragma once

#include "engine/progress/task.hpp"
#include "engine/protocol/receive.hpp"
#include "engine/protocol/send.hpp"
#include "rma/emulation/protocol.hpp"
#include "rma/exposure.hpp"
#include "rma/locks.hpp"
#include "rma/ranges.hpp"

namespace tutti::rma {

/// This process's part of a region.
struct Home {
    int rank = 0;
    std::byte* base = nullptr;
    Ranges ranges;
    LockTable locks;
    /// Whether any of the memory is a GPU's.
    bool is_on_gpu = false;
    /// Where only the adapter may update words of 64 bits.
    std::vector<Exposure> words_of_adapter;
};

/// Carries out one origin's requests. Each origin has a handler of its own, so one that waits for a lock, or is slow to
/// send a long operand, holds up no other.
class TargetHandler {
public:
    TargetHandler(const Home& home, engine::MatchQueues& origin, int origin_rank);
    /// The origin must have had all its replies.
    ~TargetHandler();

private:
    engine::Task serve();
    engine::Task change_lock();
    engine::Task access();
    engine::Task update(Buffer target);

    /// Empty unless the request is for a word that only the adapter may update.
    transport::RemoteAddress word_of_adapter() const;
    void check_request() const;
    bool try_access_at_once();
    Update update_for(const Datatype& type, const Buffer& long_operand, const Buffer& old);
    engine::Task receive_attachment(engine::Payload payload);
    engine::Activity& reply(const engine::Payload& payload = {}, Verdict verdict = Verdict::done);

    const Home& home_;
    engine::MatchQueues& origin_;
    int origin_rank_;
    LockMode held_ = LockMode::none;
    bool stopping_ = false;
    engine::Receive receive_;
    engine::Send send_;
    engine::Routine routine_;
    RequestMessage message_;
    /// What the quick way has fetched, until the reply has left.
    std::array<std::byte, 8> old_{};
};

} // namespace tutti::rma
