#pragma once

#include "base/settings.hpp"
#include "memory/gpu/allocation_cache.hpp"
#include "os/descriptor.hpp"
#include "transport/ofi/library.hpp"
#include "transport/ofi/provider.hpp"
#include "transport/transport.hpp"

#include <rdma/fi_endpoint.h>

namespace tutti::transport::ofi {

struct Closer {
    void operator()(auto* object) const { fi_close(&object->fid); }
};
template <typename Object>
using Owned = std::unique_ptr<Object, Closer>;

/// Null for memory that the provider can use unregistered.
using MemoryRegion = std::shared_ptr<fid_mr>;

/// A send or a receive. It must not move until it is done.
struct Operation {
    class Owner {
    public:
        /// `bytes` is what a receive got. `error` is 0, or one of libfabric's numbers.
        virtual void on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) = 0;

    protected:
        ~Owner() = default;
    };

    /// The provider's own, under FI_CONTEXT and FI_CONTEXT2. It comes first, so its address is the operation's.
    fi_context2 context{};
    Owner* owner = nullptr;
    std::byte* data = nullptr;
    std::size_t bytes = 0;
    fid_mr* registration = nullptr;
    std::uint64_t tag = 0;
};

/// A process's reliable-datagram endpoint, with all that libfabric needs around it.
class Port {
public:
    /// More than a provider takes off the wire in one poll, or it would pile up what finds no receive.
    static constexpr std::size_t completions_per_poll = 64;

    explicit Port(Info info);

    std::string_view provider() const { return info_->fabric_attr->prov_name; }
    std::string_view device() const { return info_->domain_attr->name; }
    std::uint64_t tag_mask() const { return ofi::tag_mask(*info_); }
    std::string address() const;

    fi_addr_t insert(const std::string& address);
    void remove(fi_addr_t peer);

    /// For memory that is used again and again.
    MemoryRegion register_memory(const std::byte* data, std::size_t bytes, std::uint64_t access);
    /// For memory that is used once.
    MemoryRegion register_if_required(const std::byte* data, std::size_t bytes, std::uint64_t access);

    bool takes_device_memory() const { return settings().gpu_hmem && (info_->caps & FI_HMEM) != 0; }
    /// Nothing for host memory. Null if the provider refuses, as it does where the kernel lacks a module for that.
    std::optional<MemoryRegion> register_if_on_gpu(const std::byte* data, std::size_t bytes);

    /// Gives 0, FI_EAGAIN if it must be tried again after a poll, or another error.
    int send(Operation& operation, fi_addr_t to);
    /// From any sender. False if it must be tried again after a poll.
    bool receive(Operation& operation);
    /// An operation that had not begun is then done, with FI_ECANCELED.
    void cancel(Operation& operation);

    /// Lets the provider work, and tells the owners of what is done. True if anything was.
    bool poll(Recipient& recipient);
    /// As Transport::arm.
    int arm();

private:
    void open_queue();
    void enable(fid_mr& region);
    MemoryRegion register_on_gpu(const memory::gpu::Allocation& allocation);
    void report_error(Recipient& recipient);

    Info info_;
    Owned<fid_fabric> fabric_;
    Owned<fid_domain> domain_;
    Owned<fid_cq> queue_;
    Owned<fid_av> peers_;
    Owned<fid_ep> endpoint_;
    std::uint64_t keys_requested_ = 0;
    /// For each vendor, since their ids may coincide.
    std::array<memory::gpu::AllocationCache<fid_mr>, 2> gpu_regions_;
    bool has_refused_gpu_ = false;
    /// The queue's descriptor or, where the provider has none to give, a timer.
    int wait_object_ = -1;
    os::Descriptor timer_;
    std::chrono::nanoseconds nap_{};
};

} // namespace tutti::transport::ofi
