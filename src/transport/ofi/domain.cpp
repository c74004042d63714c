#include "transport/ofi/domain.hpp"

#include "os/system.hpp"
#include "os/thread.hpp"
#include "transport/ofi/demands.hpp"

#include <rdma/fi_cm.h>
#include <sys/timerfd.h>

#include <algorithm>

namespace tutti::transport::ofi {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds shortest_nap = 50us;
constexpr std::chrono::nanoseconds longest_nap = 2ms;

} // namespace

std::string address_of(fid& object) {
    std::string bytes(FI_NAME_MAX, '\0');
    std::size_t size = bytes.size();
    int result = fi_getname(&object, bytes.data(), &size);
    bytes.resize(size);
    if (result == -FI_ETOOSMALL)
        result = fi_getname(&object, bytes.data(), &size);
    check(result, "give the endpoint's address");
    return bytes;
}

Domain::Domain(Info info) : info_(std::move(info)) {
    const os::LibraryThreads not_the_programs;
    make(fabric_, "open the fabric",
         [&](fid_fabric** made) { return Library::get()->open_fabric(info_->fabric_attr, made, nullptr); });
    make(domain_, fmt::format("open {}", device()),
         [&](fid_domain** made) { return fi_domain(fabric_.get(), info_.get(), made, nullptr); });
    open_queue();
}

void Domain::open_queue() {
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

int Domain::try_register(fi_mr_attr attributes, MemoryRegion& made) {
    // Where the provider leaves the key to its user, the key is all that guards the memory from strangers.
    const std::size_t key_bits = 8 * std::clamp<std::size_t>(info_->domain_attr->mr_key_size, 1, 8);
    fid_mr* region = nullptr;
    int result = 0;
    do {
        attributes.requested_key = requires_mode(FI_MR_PROV_KEY) ? 0 : os::random_bits() >> (64 - key_bits + 1);
        result = fi_mr_regattr(domain_.get(), &attributes, 0, &region);
    } while (result == -FI_ENOKEY && !requires_mode(FI_MR_PROV_KEY));
    if (result != 0)
        return result;
    Owned<fid_mr> owned(region);
    if (requires_mode(FI_MR_ENDPOINT) && (result = fi_mr_bind(region, bound_to_, 0)) == 0)
        result = fi_mr_enable(region);
    if (result == 0)
        made = std::move(owned);
    return result;
}

int Domain::try_register_host(const std::byte* data, std::size_t bytes, std::uint64_t access, MemoryRegion& made) {
    const iovec range{const_cast<std::byte*>(data), bytes};
    return try_register({.mr_iov = &range, .iov_count = 1, .access = access}, made);
}

MemoryRegion Domain::try_register(const std::byte* data, std::size_t bytes, std::uint64_t access) {
    MemoryRegion region;
    try_register_host(data, bytes, access, region);
    return region;
}

MemoryRegion Domain::register_memory(const std::byte* data, std::size_t bytes, std::uint64_t access) {
    MemoryRegion region;
    check(try_register_host(data, bytes, access, region), "register memory (see `ulimit -l`)");
    return region;
}

MemoryRegion Domain::register_if_required(const std::byte* data, std::size_t bytes, std::uint64_t access) {
    return requires_mode(FI_MR_LOCAL) ? register_memory(data, bytes, access) : nullptr;
}

bool Domain::poll(Recipient& recipient) {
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

void Domain::report_error(Recipient& recipient) {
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

int Domain::arm() {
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
