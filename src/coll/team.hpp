#pragma once

#include "base/settings.hpp"
#include "coll/call_signature.hpp"
#include "coll/collective_group.hpp"

#include <climits>
#include <exception>

namespace tutti::coll {

using datatype::Buffer;
using datatype::Reduction;

class Exchange;

/// In place of a rank: that half of an exchange is left out.
inline constexpr int nobody = INT_MIN;

/// `place` modulo `size`. A division would take as long as a tenth of a small call.
inline int wrap(int place, int size) {
    return place < size ? place : place < 2 * size ? place - size : place % size;
}

enum class Starts : std::uint8_t {
    once,
    repeatedly, ///< and in any order among other operations
};

/// One operation's view of a CollectiveGroup. Every member makes its teams in the same order, so make one in the call
/// itself and not in a task that has already waited. A team runs any number of algorithms, one after another.
///
/// A transfer must live until it is done, so algorithms do not throw on a bad message: finish() does.
class Team {
public:
    explicit Team(CollectiveGroup& group, const CallSignature& signature = {}, Starts starts = Starts::once)
        : group_(group), signature_(signature), size_(group.size()), rank_(group.rank()), remote_size_(size_),
          tag_(starts == Starts::once ? group.operations_begun_++ % tag_range
                                      : group.persistent_operations_++ % tag_range + tag_range),
          digest_(signature.digest()) {
        group_.operations_alive_ += is_in_sequence();
    }
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team() { group_.operations_alive_ -= is_in_sequence(); }

    /// Narrows the team to its own group: the collective group's first or last `size` members. The rest become the
    /// remote group.
    void split(int size, bool is_first);
    bool is_split() const { return remote_first_ != 0; }

    /// While this lasts, the team is the circle alone. It must not be split.
    class Narrowing {
    public:
        Narrowing(Team& team, const Circle& circle) : team_(team) {
            team.become(&circle, circle.size(), circle.place());
        }
        Narrowing(const Narrowing&) = delete;
        Narrowing& operator=(const Narrowing&) = delete;
        ~Narrowing() { team_.become(nullptr, team_.group_.size(), team_.group_.rank()); }

    private:
        Team& team_;
    };
    /// Null unless the team is a whole collective group that has one.
    const Hierarchy* hierarchy() const {
        return group_.may_span_nodes() && !circle_ && !is_split() ? group_.hierarchy() : nullptr;
    }

    /// Whether a rooted call of so many bytes goes straight between the root and each other member. On a node, a few
    /// more messages at the root cost less than a second hop, and no member waits for one that is late or has no CPU.
    bool suits_flat_tree(Count bytes) const {
        return size_ > 2 && size_ <= settings().coll_flat_ranks && bytes < settings().coll_long_message &&
               !is_split() && (circle_ ? !circle_->is_across_nodes() : group_.shares_memory());
    }

    int size() const { return size_; }
    int rank() const { return rank_; }
    int ahead(int distance) const { return wrap(rank_ + distance, size_); }
    int behind(int distance) const { return wrap(rank_ + size_ - distance, size_); }
    /// How to address a rank of the remote group, which is the team itself unless it is split.
    int remote(int rank) const { return remote_first_ + rank; }
    int remote_size() const { return remote_size_; }

    // To be awaited at once; see exchange.hpp.
    Exchange send(const Buffer& data, int to);
    Exchange receive(const Buffer& data, int from);
    Exchange exchange(const Buffer& sent, int to, const Buffer& received, int from);
    // Each does the whole of a small transfer, with no task, or else does nothing and returns false.
    bool try_send(const Buffer& data, int to);
    bool try_receive(const Buffer& data, int from);
    /// `use` is given the message's bytes where they lie, if it has just that many.
    template <typename Use>
    bool try_read(Count bytes, int from, Use use);
    /// Delivers this process's block to itself.
    void copy(const Buffer& from, const Buffer& to) {
        if (from.bytes() == to.bytes() || accepts_own(from.bytes(), to.bytes())) [[likely]]
            datatype::copy(from, to);
    }

    /// Throws the first thing that went wrong, or else reports a message that an earlier operation left unreceived.
    void finish() {
        if (failure_ || group_.context().is_revoked() || group_.context().find_unexpected(nullptr, engine::any_tag))
            [[unlikely]]
            throw_any_failure();
    }
    /// Comes before each start of a persistent operation.
    void forget_failure() {
        failure_ = nullptr;
        is_abandoned_ = false;
    }

    // The rest serves the transfers and the node segment.

    CollectiveGroup& group() const { return group_; }
    const CallSignature& signature() const { return signature_; }
    int tag() const { return tag_; }
    std::uint16_t digest() const { return digest_; }
    /// A rank of the team, as the group counts.
    int member(int rank) const { return circle_ ? (*circle_)[rank] : first_ + rank; }
    engine::MatchQueues& queues(int rank) const { return group_.queues(member(rank)); }

    /// The group's, which every operation in sequence shares. A persistent one starts out of sequence, so has its own.
    Sequence& sequence() { return is_in_sequence() ? group_.sequence_ : own_sequence(); }
    /// Gives the operation a segment, or null, for the members on this node. See node/segment_use.hpp.
    void use_segment(NodeSegment* segment, bool may_block = false) {
        segment_ = segment;
        may_block_ = may_block;
    }
    NodeSegment* exchange_segment(NodeSegment* segment) { return std::exchange(segment_, segment); }
    /// Null unless the team is now just the members that share one.
    NodeSegment* segment() const {
        return !segment_ || (circle_ ? circle_->is_across_nodes() : group_.may_span_nodes()) ? nullptr : segment_;
    }
    /// Whether an algorithm on that segment may wait in place, and so do without a coroutine.
    bool may_block() const { return may_block_; }
    /// See hierarchy/link.hpp. An operation that was not given the link has none, whatever others have learnt
    /// meanwhile.
    void use_link() { uses_link_ = true; }
    std::optional<LinkCosts> link() { return uses_link_ ? sequence().link : std::nullopt; }
    bool is_narrowed() const { return circle_ != nullptr; }

    void verify(const engine::Envelope& envelope, Count expected_bytes) {
        if (envelope.digest != digest_ || envelope.bytes != expected_bytes) [[unlikely]]
            examine(envelope, expected_bytes);
    }
    /// Notes that the collective group's member `rank` is in another operation, which `theirs` describes.
    [[gnu::cold]] void note_mismatch(ErrorClass error_class, int rank, const std::string& theirs);
    /// A member follows another pattern of messages, so to go on could be to wait for ever. Transfers are skipped.
    bool is_abandoned() const { return is_abandoned_; }

private:
    static constexpr std::uint32_t tag_range = 1U << 30;

    bool is_in_sequence() const { return tag_ < static_cast<int>(tag_range); }
    void become(const Circle* circle, int size, int rank) {
        circle_ = circle;
        size_ = remote_size_ = size;
        rank_ = rank;
    }
    /// The rank by which the program knows this process.
    int public_rank() const { return group_.rank() - first_; }
    Sequence& own_sequence();
    bool accepts_own(Count sent, Count room);
    bool pattern_depends_on_size(Count their_bytes) const;
    void examine(const engine::Envelope& envelope, Count expected_bytes);
    void note_failure(ErrorClass error_class, std::string message);
    void collect_strays();
    void throw_any_failure();

    CollectiveGroup& group_;
    CallSignature signature_;
    const Circle* circle_ = nullptr;
    int first_ = 0;
    int size_;
    int rank_;
    int remote_first_ = 0;
    int remote_size_;
    int tag_;
    std::uint16_t digest_;
    bool is_abandoned_ = false;
    bool may_block_ = false;
    bool uses_link_ = false;
    NodeSegment* segment_ = nullptr;
    std::unique_ptr<Sequence> own_sequence_;
    std::exception_ptr failure_;
};

} // namespace tutti::coll
