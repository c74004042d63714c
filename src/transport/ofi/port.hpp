#pragma once

#include "base/settings.hpp"
#include "memory/gpu/allocation_cache.hpp"
#include "transport/ofi/domain.hpp"

namespace tutti::transport::ofi {

/// A process's reliable-datagram endpoint on one adapter.
class Port : public Domain {
public:
    explicit Port(Info info);

    fid_ep& endpoint() const { return *endpoint_; }
    std::uint64_t tag_mask() const { return ofi::tag_mask(*info_); }
    std::string address() const { return address_of(endpoint_->fid); }

    fi_addr_t insert(const std::string& address);
    void remove(fi_addr_t peer);

    bool takes_device_memory() const { return settings().gpu_hmem && (info_->caps & FI_HMEM) != 0; }
    /// Nothing for host memory. Null if the provider refuses, as it does where the kernel lacks a module for that.
    std::optional<MemoryRegion> register_if_on_gpu(const std::byte* data, std::size_t bytes);

    /// Gives 0, FI_EAGAIN if it must be tried again after a poll, or another error.
    int send(Operation& operation, fi_addr_t to);
    /// Likewise, but it is done only once it has reached the peer.
    int send_confirmed(Operation& operation, fi_addr_t to);
    /// From any sender. False if it must be tried again after a poll.
    bool receive(Operation& operation);
    /// An operation that had not begun is then done, with FI_ECANCELED.
    void cancel(Operation& operation);

private:
    MemoryRegion register_on_gpu(const memory::gpu::Allocation& allocation);

    Owned<fid_av> peers_;
    Owned<fid_ep> endpoint_;
    /// For each vendor, since their ids may coincide.
    std::array<memory::gpu::AllocationCache<fid_mr>, 2> gpu_regions_;
    bool has_refused_gpu_ = false;
};

} // namespace tutti::transport::ofi
