// A libfabric.so.1 that adds FI_HMEM to the real one, for the mock's device memory. It ends the process if that is used
// without a registration, or with that of memory since freed. With MOCK_FABRIC_REFUSES set, it registers none.
#include "mock/control.h"

#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_tagged.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

template <typename Function>
Function* real(const char* name) {
    static void* const library = dlopen(REAL_LIBFABRIC, RTLD_NOW | RTLD_LOCAL);
    return reinterpret_cast<Function*>(dlsym(library, name));
}

/// One of the provider's tables of functions, and the copy that takes its place.
template <typename Table>
struct Overridden {
    Table& take(Table*& in_use) {
        theirs = ours = *in_use;
        in_use = &ours;
        return ours;
    }

    Table theirs;
    Table ours;
};

Overridden<fi_ops_fabric> fabric_calls;
Overridden<fi_ops_domain> domain_calls;
Overridden<fi_ops_mr> region_calls;
Overridden<fi_ops_tagged> tagged_calls;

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

int register_region(fid* /*domain*/, const fi_mr_attr* attributes, std::uint64_t /*flags*/, fid_mr** made) {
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
    return tagged_calls.theirs.send(endpoint, data, bytes, descriptor, to, tag, context);
}

ssize_t receive(fid_ep* endpoint, void* data, std::size_t bytes, void* descriptor, fi_addr_t from, std::uint64_t tag,
                std::uint64_t ignored, void* context) {
    data = reachable(data, bytes, descriptor);
    return tagged_calls.theirs.recv(endpoint, data, bytes, descriptor, from, tag, ignored, context);
}

int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** made, void* context) {
    const int result =
        without_hmem(info, [&](fi_info* plain) { return domain_calls.theirs.endpoint(domain, plain, made, context); });
    if (result == 0) {
        fi_ops_tagged& calls = tagged_calls.take((*made)->tagged);
        calls.send = send;
        calls.recv = receive;
    }
    return result;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** made, void* context) {
    const int result =
        without_hmem(info, [&](fi_info* plain) { return fabric_calls.theirs.domain(fabric, plain, made, context); });
    if (result == 0) {
        domain_calls.take((*made)->ops).endpoint = open_endpoint;
        region_calls.take((*made)->mr).regattr = register_region;
    }
    return result;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int fi_getinfo(std::uint32_t version, const char* node, const char* service, std::uint64_t flags, const fi_info* hints,
               fi_info** offers) {
    const int result = without_hmem(hints, [&](fi_info* plain) {
        return real<decltype(fi_getinfo)>("fi_getinfo")(version, node, service, flags, plain, offers);
    });
    for (fi_info* offer = result == 0 ? *offers : nullptr; offer; offer = offer->next)
        offer->caps |= hints->caps & FI_HMEM;
    return result;
}

int fi_fabric(fi_fabric_attr* attributes, fid_fabric** made, void* context) {
    const int result = real<decltype(fi_fabric)>("fi_fabric")(attributes, made, context);
    if (result == 0)
        fabric_calls.take((*made)->ops).domain = open_domain;
    return result;
}

fi_info* fi_dupinfo(const fi_info* info) {
    return real<decltype(fi_dupinfo)>("fi_dupinfo")(info);
}

void fi_freeinfo(fi_info* info) {
    real<decltype(fi_freeinfo)>("fi_freeinfo")(info);
}

const char* fi_strerror(int error) {
    return real<decltype(fi_strerror)>("fi_strerror")(error);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
