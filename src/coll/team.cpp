#include "coll/team.hpp"

#include "coll/strays.hpp"

namespace tutti::coll {

void Team::split(int size, bool is_first) {
    remote_size_ = group_.size() - size;
    size_ = size;
    first_ = is_first ? 0 : remote_size_;
    remote_first_ = is_first ? size : -remote_size_;
    rank_ = group_.rank() - first_;
}

[[gnu::noinline]] Sequence& Team::own_sequence() {
    if (!own_sequence_)
        own_sequence_ = std::make_unique<Sequence>();
    return *own_sequence_;
}

bool Team::accepts_own(Count sent, Count room) {
    if (sent < room && !signature_.needs_exact_sizes())
        return true;
    note_failure(sent > room ? ErrorClass::truncate : ErrorClass::not_same,
                 fmt::format("rank {} sends itself {} bytes, but expects {}", public_rank(), sent, room));
    return false;
}

/// Size chooses among algorithms for many ranks or nodes, and sets the number of pieces of a long vector.
bool Team::pattern_depends_on_size(Count their_bytes) const {
    return signature_.needs_exact_sizes() &&
           (size_ > settings().coll_flat_ranks || group_.may_span_nodes() ||
            std::max(signature_.bytes, their_bytes) >= std::min(settings().coll_segment, settings().coll_long_message));
}

void Team::examine(const engine::Envelope& envelope, Count expected_bytes) {
    if (group_.context().is_revoked()) {
        is_abandoned_ = true;
        return;
    }
    if (envelope.digest == digest_ && envelope.bytes < expected_bytes && !signature_.needs_exact_sizes())
        return;
    const bool is_same_call = signature_.has_same_pattern(envelope.digest);
    is_abandoned_ |= !is_same_call || pattern_depends_on_size(envelope.bytes);
    note_mismatch(is_same_call && envelope.bytes > expected_bytes ? ErrorClass::truncate : ErrorClass::not_same,
                  group_.members().rank_of(envelope.source),
                  fmt::format("{} and sent {} bytes where {} were expected",
                              CallSignature::of(envelope.digest).describe(), envelope.bytes, expected_bytes));
}

void Team::note_mismatch(ErrorClass error_class, int rank, const std::string& theirs) {
    const bool is_remote = is_split() && (rank < first_ || rank >= first_ + size_);
    note_failure(error_class, fmt::format("mismatched collectives: rank {} called {}, but {}rank {} called {}",
                                          public_rank(), signature_.describe(), is_remote ? "remote " : "",
                                          rank - first_ - (is_remote ? remote_first_ : 0), theirs));
}

void Team::note_failure(ErrorClass error_class, std::string message) {
    excuse_strays();
    if (is_in_sequence())
        group_.last_failed_tag_ = tag_;
    if (!failure_)
        failure_ = std::make_exception_ptr(Error(error_class, std::move(message)));
}

/// Two processes that both take themselves for the root of a broadcast only send. This is how they find out.
void Team::collect_strays() {
    if (!is_in_sequence() || group_.operations_alive_ > 1)
        return;
    const int reported_tag = group_.last_failed_tag_;
    while (engine::UnexpectedMessage* unexpected = group_.context().find_unexpected(nullptr, engine::any_tag)) {
        const engine::Envelope envelope = unexpected->envelope;
        const std::uint32_t age = static_cast<std::uint32_t>(tag_ - envelope.tag) % tag_range;
        if (envelope.tag >= static_cast<int>(tag_range) || age == 0 || age > tag_range / 2 || unexpected->send_token ||
            !unexpected->is_whole())
            return;
        group_.context().take_unexpected(*unexpected);
        if (envelope.tag > reported_tag)
            note_failure(ErrorClass::not_same,
                         fmt::format("mismatched collectives: {} collective call(s) before this {}, rank {} called {} "
                                     "and sent {} bytes, which the call that rank {} made then did not expect",
                                     age, signature_.describe(), group_.members().rank_of(envelope.source),
                                     CallSignature::of(envelope.digest).describe(), envelope.bytes, group_.rank()));
    }
}

[[gnu::noinline]] void Team::throw_any_failure() {
    group_.context().require_unrevoked();
    collect_strays();
    if (failure_)
        std::rethrow_exception(failure_);
}

} // namespace tutti::coll
