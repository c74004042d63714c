#include "transport/ofi/port.hpp"

#include "os/shared_files.hpp"
#include "os/thread.hpp"
#include "transport/ofi/demands.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_tagged.h>
#include <sys/timerfd.h>

#include <algorithm>

namespace tutti::transport::ofi {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds shortest_nap = 50us;
constexpr std::chrono::nanoseconds longest_nap = 2ms;

/// `open` is given the place for the new object's address.
template <typename Object, typename Open>
void make(Owned<Object>& owner, std::string_view action, Open open) {
    Object* object = nullptr;
    check(open(&object), action);
    owner.reset(object);
}

void* descriptor_of(const Operation& operation) {
    return operation.registration ? fi_mr_desc(operation.registration) : nullptr;
}

} // namespace

Port::Port(Info info) : info_(std::move(info)) {
    const os::LibraryThreads not_the_programs;
    make(fabric_, "open the fabric",
         [&](fid_fabric** made) { return Library::get()->open_fabric(info_->fabric_attr, made, nullptr); });
    make(domain_, fmt::format("open {}", device()),
         [&](fid_domain** made) { return fi_domain(fabric_.get(), info_.get(), made, nullptr); });
    open_queue();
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
}

void Port::open_queue() {
    fi_cq_attr attributes{.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (fid_cq* queue = nullptr;
        demands_of(provider()).wakes_sleeper && fi_cq_open(domain_.get(), &attributes, &queue, nullptr) == 0) {
        queue_.reset(queue);
        if (fi_control(&queue->fid, FI_GETWAIT, &wait_object_) == 0)
            return;
    }
    attributes.wait_obj = FI_WAIT_NONE;
    make(queue_, "open a completion queue",
         [&](fid_cq** made) { return fi_cq_open(domain_.get(), &attributes, made, nullptr); });
    timer_ = os::Descriptor::checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "make a timer");
    wait_object_ = timer_.get();
}

std::string Port::address() const {
    std::string bytes(FI_NAME_MAX, '\0');
    std::size_t size = bytes.size();
    int result = fi_getname(&endpoint_->fid, bytes.data(), &size);
    bytes.resize(size);
    if (result == -FI_ETOOSMALL)
        result = fi_getname(&endpoint_->fid, bytes.data(), &size);
    check(result, "give the endpoint's address");
    return bytes;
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

MemoryRegion Port::register_memory(const std::byte* data, std::size_t bytes, std::uint64_t access) {
    Owned<fid_mr> region;
    make(region, "register memory (see `ulimit -l`)", [&](fid_mr** made) {
        return fi_mr_reg(domain_.get(), data, bytes, access, 0, ++keys_requested_, 0, made, nullptr);
    });
    enable(*region);
    return region;
}

void Port::enable(fid_mr& region) {
    if (info_->domain_attr->mr_mode & FI_MR_ENDPOINT) {
        check(fi_mr_bind(&region, &endpoint_->fid, 0), "bind registered memory");
        check(fi_mr_enable(&region), "enable registered memory");
    }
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
    fi_mr_attr attributes{
        .mr_iov = &range, .iov_count = 1, .access = FI_SEND | FI_RECV, .requested_key = ++keys_requested_};
    attributes.iface = is_cuda ? FI_HMEM_CUDA : FI_HMEM_ROCR;
    attributes.device.cuda = is_cuda ? allocation.device.ordinal : 0;
    // The provider calls the driver.
    const memory::gpu::OnDevice current(allocation.device);
    fid_mr* made = nullptr;
    has_refused_gpu_ = fi_mr_regattr(domain_.get(), &attributes, 0, &made) != 0;
    if (has_refused_gpu_)
        return nullptr;
    Owned<fid_mr> region(made);
    enable(*region);
    return region;
}

MemoryRegion Port::register_if_required(const std::byte* data, std::size_t bytes, std::uint64_t access) {
    return info_->domain_attr->mr_mode & FI_MR_LOCAL ? register_memory(data, bytes, access) : nullptr;
}

int Port::send(Operation& operation, fi_addr_t to) {
    return static_cast<int>(-fi_tsend(endpoint_.get(), operation.data, operation.bytes, descriptor_of(operation), to,
                                      operation.tag, &operation.context));
}

bool Port::receive(Operation& operation) {
    const ssize_t result = fi_trecv(endpoint_.get(), operation.data, operation.bytes, descriptor_of(operation),
                                    FI_ADDR_UNSPEC, operation.tag, 0, &operation.context);
    if (result != -FI_EAGAIN)
        check(result, "post a receive");
    return result == 0;
}

void Port::cancel(Operation& operation) {
    fi_cancel(&endpoint_->fid, &operation.context);
}

bool Port::poll(Recipient& recipient) {
    std::array<fi_cq_msg_entry, completions_per_poll> entries;
    const ssize_t count = fi_cq_read(queue_.get(), entries.data(), entries.size());
    if (count == -FI_EAGAIN || count == 0)
        return false;
    nap_ = {};
    if (count == -FI_EAVAIL) {
        report_error(recipient);
        return true;
    }
    check(count, "read its completion queue");
    for (const fi_cq_msg_entry& entry : std::span(entries).first(count)) {
        auto& operation = *static_cast<Operation*>(entry.op_context);
        operation.owner->on_done(operation, entry.len, 0, recipient);
    }
    return true;
}

void Port::report_error(Recipient& recipient) {
    fi_cq_err_entry entry{};
    const ssize_t count = fi_cq_readerr(queue_.get(), &entry, 0);
    if (count == -FI_EAGAIN)
        return;
    check(count, "read an error from its completion queue");
    // Providers differ in the sign.
    const int error = entry.err == 0 ? FI_EOTHER : std::abs(entry.err);
    if (auto* operation = static_cast<Operation*>(entry.op_context))
        operation->owner->on_done(*operation, 0, error, recipient);
    else
        check(-error, "go on");
}

int Port::arm() {
    if (!timer_) {
        fid* queue = &queue_->fid;
        return fi_trywait(fabric_.get(), &queue, 1) == 0 ? wait_object_ : Transport::is_busy;
    }
    nap_ = std::clamp(2 * nap_, shortest_nap, longest_nap);
    const itimerspec once{.it_value = {.tv_nsec = nap_.count()}};
    timerfd_settime(timer_.get(), 0, &once, nullptr);
    return wait_object_;
}

} // namespace tutti::transport::ofi
