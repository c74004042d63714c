#pragma once

#include "base/recycled.hpp"
#include "engine/peer.hpp"
#include "rma/access.hpp"
#include "rma/exposure.hpp"
#include "rma/locks.hpp"

namespace tutti::rma {

/// An origin's operations on one target that its transport carries out by itself.
class NativeOrigin {
public:
    /// `exposures` are the target's, and may grow. `adapter` takes the atomics, even for a target on this node.
    NativeOrigin(engine::Peer& target, transport::Endpoint& adapter, const std::vector<Exposure>& exposures)
        : target_(target), adapter_(adapter), exposures_(exposures) {}

    transport::Endpoint& adapter() const { return adapter_; }
    std::span<const Exposure> exposures() const { return exposures_; }

    /// Whether a put or get of this size is better done here than by messages.
    bool pays_for(Count bytes) const {
        const transport::Capabilities& can = target_.endpoint().capabilities();
        return !exposures_.empty() && bytes >= can.least_access && (can.is_offloaded || target_.is_computing());
    }

    // Each returns false if the transport cannot do it. An atomic has then not been done, and the others may be
    // repeated.

    bool try_put(const void* from, const Run& to, Completion* completion);
    bool try_get(void* to, const Run& from, Completion* completion);
    bool try_atomic(const transport::Atomic& atomic, transport::RemoteAddress word, Completion* completion);
    /// Takes a lock, unless that would mean to wait for another process.
    bool try_claim(transport::RemoteAddress claims, LockMode mode);
    /// Has taken effect after the next flush.
    void release(transport::RemoteAddress claims, LockMode mode);

    /// Starts to make the operations given so far take effect. They have once wait() has returned.
    void start_flush() {
        if (has_unflushed_writes_ || has_unflushed_atomics_) [[unlikely]]
            post_flush();
    }
    /// Waits until none of the operations given so far is pending.
    void wait() const {
        if (!pending_.empty()) [[unlikely]]
            wait_for(posted_);
    }

private:
    /// Lasts until the transport has done with all its pieces, and then destroys itself.
    struct Operation final : Recycled, transport::Completion {
        explicit Operation(NativeOrigin& origin);
        /// Waits while the transport answers "retry". False if it is unsupported.
        template <typename Post>
        bool post(Post once);
        void completed(std::error_code error) override;
        /// Follows the last post. `caller` is finished with this.
        void hand_to(rma::Completion* caller);

        NativeOrigin& origin;
        std::uint64_t number;
        /// One more than its pending pieces, until the last has been posted.
        Count unfinished = 1;
        transport::Registration local;
        rma::Completion* completion = nullptr;
        ListLink<Operation> link;
    };

    bool try_copy(std::span<std::byte> local, Count offset, bool is_put, Completion* completion);
    void post_flush();
    void wait_for(std::uint64_t last) const;

    engine::Peer& target_;
    transport::Endpoint& adapter_;
    const std::vector<Exposure>& exposures_;
    /// The oldest comes first.
    IntrusiveList<Operation, &Operation::link> pending_;
    std::uint64_t posted_ = 0;
    bool has_unflushed_writes_ = false;
    bool has_unflushed_atomics_ = false;
};

} // namespace tutti::rma
