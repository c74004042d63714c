// A libfabric.so.1 that adds FI_HMEM to the real one, for the mock's device memory. It ends the process if that is used
// without a registration, or with that of memory since freed. With MOCK_FABRIC_REFUSES set, it registers none.
#include "../../transport/fabric/interposing.hpp"
#include "mock/control.h"

#include <rdma/fi_tagged.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

struct Region {
    fid_mr region;
    iovec range;
    std::uint64_t id;
};

template <typename Use>
int without_hmem(const fi_info* info, Use use) {
    fi_info* plain = fi_dupinfo(info);
    plain->caps &= ~FI_HMEM;
    const int result = use(plain);
    fi_freeinfo(plain);
    return result;
}

int register_region(fid* domain, const fi_mr_attr* attributes, std::uint64_t flags, fid_mr** made) {
    if (attributes->iface == FI_HMEM_SYSTEM)
        return theirs(reinterpret_cast<fid_domain*>(domain)->mr).regattr(domain, attributes, flags, made);
    static fi_ops closing{.size = sizeof closing, .close = [](fid* region) {
                              delete reinterpret_cast<Region*>(region);
                              return 0;
                          }};
    std::uint64_t id = 0;
    if (std::getenv("MOCK_FABRIC_REFUSES") || attributes->iface != FI_HMEM_CUDA ||
        !mock_gpu_backing(attributes->mr_iov->iov_base, &id))
        return -FI_EFAULT;
    auto* region = new Region{{.fid = {.ops = &closing}}, *attributes->mr_iov, id};
    region->region.mem_desc = region;
    *made = &region->region;
    return 0;
}

void* reachable(const void* data, std::size_t bytes, void*& descriptor) {
    std::uint64_t id = 0;
    void* backing = mock_gpu_backing(data, &id);
    if (!backing)
        return const_cast<void*>(data);
    const auto* region = static_cast<const Region*>(descriptor);
    const auto* start = region ? static_cast<const char*>(region->range.iov_base) : nullptr;
    if (!region || region->id != id || data < start ||
        static_cast<const char*>(data) + bytes > start + region->range.iov_len) {
        std::fputs("mock fabric: device memory lacks its registration\n", stderr);
        std::abort();
    }
    descriptor = nullptr;
    return backing;
}

ssize_t send(fid_ep* endpoint, const void* data, std::size_t bytes, void* descriptor, fi_addr_t to, std::uint64_t tag,
             void* context) {
    data = reachable(data, bytes, descriptor);
    return theirs(endpoint->tagged).send(endpoint, data, bytes, descriptor, to, tag, context);
}

ssize_t receive(fid_ep* endpoint, void* data, std::size_t bytes, void* descriptor, fi_addr_t from, std::uint64_t tag,
                std::uint64_t ignored, void* context) {
    data = reachable(data, bytes, descriptor);
    return theirs(endpoint->tagged).recv(endpoint, data, bytes, descriptor, from, tag, ignored, context);
}

int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** made, void* context) {
    const int result =
        without_hmem(info, [&](fi_info* plain) { return theirs(domain->ops).endpoint(domain, plain, made, context); });
    if (result == 0) {
        fi_ops_tagged& calls = take_over((*made)->tagged);
        calls.send = send;
        calls.recv = receive;
    }
    return result;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** made, void* context) {
    const int result =
        without_hmem(info, [&](fi_info* plain) { return theirs(fabric->ops).domain(fabric, plain, made, context); });
    if (result == 0) {
        take_over((*made)->ops).endpoint = open_endpoint;
        take_over((*made)->mr).regattr = register_region;
    }
    return result;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int fi_getinfo(std::uint32_t version, const char* node, const char* service, std::uint64_t flags, const fi_info* hints,
               fi_info** offers) {
    const int result = without_hmem(
        hints, [&](fi_info* plain) { return REAL(fi_getinfo)(version, node, service, flags, plain, offers); });
    for (fi_info* offer = result == 0 ? *offers : nullptr; offer; offer = offer->next)
        offer->caps |= hints->caps & FI_HMEM;
    return result;
}

int fi_fabric(fi_fabric_attr* attributes, fid_fabric** made, void* context) {
    const int result = REAL(fi_fabric)(attributes, made, context);
    if (result == 0)
        take_over((*made)->ops).domain = open_domain;
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
