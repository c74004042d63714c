#include "transport/ofi/port.hpp"

#include "os/shared_files.hpp"
#include "os/thread.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_tagged.h>

namespace tutti::transport::ofi {

Port::Port(Info info) : Domain(std::move(info)) {
    const os::LibraryThreads not_the_programs;
    fi_av_attr table{.type = info_->domain_attr->av_type};
    make(peers_, "make an address vector",
         [&](fid_av** made) { return fi_av_open(domain_.get(), &table, made, nullptr); });
    make(endpoint_, "open an endpoint",
         [&](fid_ep** made) { return fi_endpoint(domain_.get(), info_.get(), made, nullptr); });
    if (provider() == "shm") {
        std::string name = "fi_ns://" + os::claim_shared_file();
        check(fi_setname(&endpoint_->fid, name.data(), name.size() + 1), "name its file in /dev/shm");
    }
    check(fi_ep_bind(endpoint_.get(), &queue_->fid, FI_TRANSMIT | FI_RECV), "bind a completion queue");
    check(fi_ep_bind(endpoint_.get(), &peers_->fid, 0), "bind an address vector");
    check(fi_enable(endpoint_.get()), "enable an endpoint");
    bound_to_ = &endpoint_->fid;
}

fi_addr_t Port::insert(const std::string& address) {
    fi_addr_t peer = FI_ADDR_NOTAVAIL;
    // The provider is told no length, and reads as many bytes as its own addresses have.
    const std::string padded = address + std::string(FI_NAME_MAX, '\0');
    const int inserted = fi_av_insert(peers_.get(), padded.data(), 1, &peer, 0, nullptr);
    check(inserted == 0 ? -FI_EADDRNOTAVAIL : inserted, "take a peer's address");
    return peer;
}

void Port::remove(fi_addr_t peer) {
    fi_av_remove(peers_.get(), &peer, 1, 0);
}

std::optional<MemoryRegion> Port::register_if_on_gpu(const std::byte* data, std::size_t bytes) {
    using Cache = memory::gpu::AllocationCache<fid_mr>;
    auto found = takes_device_memory() ? memory::gpu::find_allocation(data) : std::nullopt;
    if (!found)
        return {};
    if (has_refused_gpu_)
        return nullptr;
    if (found->bytes > Cache::most_bytes) {
        found->start = reinterpret_cast<std::uintptr_t>(data);
        found->bytes = static_cast<Count>(bytes);
        return register_on_gpu(*found);
    }
    return gpu_regions_.at(static_cast<std::size_t>(found->device.driver->vendor())).find_or_make({}, *found, [&] {
        return register_on_gpu(*found);
    });
}

MemoryRegion Port::register_on_gpu(const memory::gpu::Allocation& allocation) {
    const bool is_cuda = allocation.device.driver->vendor() == memory::gpu::Vendor::cuda;
    const iovec range{reinterpret_cast<void*>(allocation.start), static_cast<std::size_t>(allocation.bytes)};
    fi_mr_attr attributes{.mr_iov = &range, .iov_count = 1, .access = FI_SEND | FI_RECV};
    attributes.iface = is_cuda ? FI_HMEM_CUDA : FI_HMEM_ROCR;
    attributes.device.cuda = is_cuda ? allocation.device.ordinal : 0;
    // The provider calls the driver.
    const memory::gpu::OnDevice current(allocation.device);
    MemoryRegion region;
    has_refused_gpu_ = try_register(attributes, region) != 0;
    return region;
}

int Port::send(Operation& operation, fi_addr_t to) {
    return static_cast<int>(-fi_tsend(endpoint_.get(), operation.data, operation.bytes, operation.descriptor(), to,
                                      operation.tag, &operation.context));
}

int Port::send_confirmed(Operation& operation, fi_addr_t to) {
    const iovec data{operation.data, operation.bytes};
    void* descriptor = operation.descriptor();
    const fi_msg_tagged message{&data, &descriptor, 1, to, operation.tag, 0, &operation.context, 0};
    return static_cast<int>(-fi_tsendmsg(endpoint_.get(), &message, FI_COMPLETION | FI_TRANSMIT_COMPLETE));
}

bool Port::receive(Operation& operation) {
    const ssize_t result = fi_trecv(endpoint_.get(), operation.data, operation.bytes, operation.descriptor(),
                                    FI_ADDR_UNSPEC, operation.tag, 0, &operation.context);
    if (result != -FI_EAGAIN)
        check(result, "post a receive");
    return result == 0;
}

void Port::cancel(Operation& operation) {
    fi_cancel(&endpoint_->fid, &operation.context);
}

} // namespace tutti::transport::ofi
