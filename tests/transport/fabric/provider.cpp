// A libfabric.so.1 that counts what it is asked to do. With MOCK_PROVIDER set, it also passes the real one's tcp
// provider off as that, on MOCK_ADAPTERS adapters, and ends the process if a rule of that provider's manual is broken.
// With BROKEN_FABRIC set, it cannot be opened.
#include "counts.h"
#include "interposing.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>
#include <rdma/fi_tagged.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

extern "C" {
FabricCounts mock_fabric_counts;
}

namespace {

struct Rules {
    std::string_view provider;
    int mr_mode = 0;
    /// What it does in software, and so more slowly than Tutti's own messages.
    std::uint64_t emulates = 0;
    bool has_silent_descriptor = false;
    bool picks_adapter = false;
    /// It misbehaves if this variable is unset, or has the bad value.
    const char* variable = nullptr;
    std::string_view bad_value;
};

constexpr std::array all_rules{
    Rules{"efa", FI_MR_LOCAL, FI_ATOMIC, false, false, "FI_EFA_ENABLE_SHM_TRANSFER", "1"},
    Rules{"cxi", FI_MR_ENDPOINT, 0, false, false, "FI_CXI_RX_MATCH_MODE", "hardware"},
    Rules{"opx", 0, FI_RMA | FI_ATOMIC, true, true, "FI_MR_CACHE_MONITOR", "disabled"},
    Rules{"psm3", 0, FI_RMA | FI_ATOMIC, true, true, "FI_PSM3_CONN_TIMEOUT", "10"},
};

const Rules& rules() {
    static const Rules none;
    const char* name = std::getenv("MOCK_PROVIDER");
    return name ? *std::ranges::find(all_rules, name, &Rules::provider) : none;
}

void require(bool holds, const char* rule) {
    if (holds)
        return;
    std::fprintf(stderr, "mock provider: %s\n", rule);
    std::abort();
}

struct Region {
    iovec range;
    std::uint64_t access;
    bool is_bound = false;
    bool is_enabled = false;
};

struct State {
    /// The offer that stands behind the mock's.
    fi_info* truth = nullptr;
    std::map<void*, Region> by_descriptor;
    std::vector<fid_ep*> endpoints;
    long reads_at_once = 0;
};
State& state = *new State;
FabricCounts& counts = mock_fabric_counts;

fi_info* truth_of(fi_info* info) {
    return state.truth ? state.truth : info;
}

void check_local(const void* data, std::size_t bytes, void* descriptor, std::uint64_t access) {
    require(descriptor || !(rules().mr_mode & FI_MR_LOCAL), "local memory is not registered");
    if (!descriptor || !state.truth)
        return;
    require(state.by_descriptor.contains(descriptor), "a registration is used after it was closed");
    const Region& region = state.by_descriptor[descriptor];
    const std::size_t offset = static_cast<const char*>(data) - static_cast<const char*>(region.range.iov_base);
    require(offset <= region.range.iov_len && bytes <= region.range.iov_len - offset && (region.access & access),
            "an operation goes beyond its registration");
    require(region.is_enabled || !(rules().mr_mode & FI_MR_ENDPOINT), "a registration is not bound and enabled");
}

Region& region_of(fid* region) {
    return state.by_descriptor.at(fi_mr_desc(reinterpret_cast<fid_mr*>(region)));
}

int register_region(fid* domain, const fi_mr_attr* attributes, std::uint64_t flags, fid_mr** made) {
    const int result = theirs(reinterpret_cast<fid_domain*>(domain)->mr).regattr(domain, attributes, flags, made);
    counts.registrations += result == 0;
    if (result != 0 || !state.truth)
        return result;
    state.by_descriptor[fi_mr_desc(*made)] = {*attributes->mr_iov, attributes->access};
    static fi_ops* const calls = &take_over((*made)->fid.ops);
    (*made)->fid.ops = calls;
    calls->bind = [](fid* region, fid* endpoint, std::uint64_t /*flags*/) {
        region_of(region).is_bound = endpoint->fclass == FI_CLASS_EP;
        return 0;
    };
    calls->control = [](fid* region, int command, void* /*argument*/) {
        region_of(region).is_enabled = command == FI_ENABLE && region_of(region).is_bound;
        return 0;
    };
    calls->close = [](fid* region) {
        state.by_descriptor.erase(fi_mr_desc(reinterpret_cast<fid_mr*>(region)));
        return theirs(region->ops).close(region);
    };
    return 0;
}

void watch_messages(fi_ops_tagged& calls) {
    calls.send = [](fid_ep* from, const void* data, std::size_t bytes, void* descriptor, auto... rest) {
        check_local(data, bytes, descriptor, FI_SEND);
        const ssize_t result = theirs(from->tagged).send(from, data, bytes, descriptor, rest...);
        counts.bytes_sent += result == 0 ? static_cast<long>(bytes) : 0;
        return result;
    };
    calls.recv = [](fid_ep* at, void* data, std::size_t bytes, void* descriptor, auto... rest) {
        check_local(data, bytes, descriptor, FI_RECV);
        return theirs(at->tagged).recv(at, data, bytes, descriptor, rest...);
    };
}

void count_read(fid_ep* endpoint, const iovec& place) {
    counts.bytes_read[endpoint != state.endpoints.front()] += static_cast<long>(place.iov_len);
    counts.most_reads_at_once = std::max(counts.most_reads_at_once, ++state.reads_at_once);
    const auto* start = static_cast<const char*>(place.iov_base);
    counts.first_read = counts.first_read ? std::min(counts.first_read, start) : start;
    counts.last_read = std::max(counts.last_read, start + place.iov_len - 1);
}

void watch_rdma(fi_ops_rma& calls) {
    calls.readmsg = [](fid_ep* from, const fi_msg_rma* message, std::uint64_t flags) {
        check_local(message->msg_iov->iov_base, message->msg_iov->iov_len, *message->desc, FI_READ);
        const ssize_t result = theirs(from->rma).readmsg(from, message, flags);
        if (result == 0)
            count_read(from, *message->msg_iov);
        return result;
    };
    calls.writemsg = [](fid_ep* from, const fi_msg_rma* message, std::uint64_t flags) {
        check_local(message->msg_iov->iov_base, message->msg_iov->iov_len, *message->desc, FI_WRITE);
        require(flags & FI_DELIVERY_COMPLETE, "a write may complete before it has taken effect");
        const ssize_t result = theirs(from->rma).writemsg(from, message, flags);
        counts.bytes_written += result == 0 ? static_cast<long>(message->msg_iov->iov_len) : 0;
        return result;
    };
}

void watch_atomics(fi_ops_atomic& calls) {
    calls.readwrite = [](fid_ep* from, auto... rest) {
        ++counts.atomics;
        return theirs(from->atomic).readwrite(from, rest...);
    };
    calls.readwritemsg = [](fid_ep* from, auto... rest) {
        ++counts.atomics;
        return theirs(from->atomic).readwritemsg(from, rest...);
    };
}

int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** made, void* context) {
    const int result = theirs(domain->ops).endpoint(domain, truth_of(info), made, context);
    if (result != 0)
        return result;
    state.endpoints.push_back(*made);
    if ((*made)->tagged)
        watch_messages(take_over((*made)->tagged));
    if ((*made)->rma)
        watch_rdma(take_over((*made)->rma));
    if ((*made)->atomic)
        watch_atomics(take_over((*made)->atomic));
    return 0;
}

int open_queue(fid_domain* domain, fi_cq_attr* attributes, fid_cq** made, void* context) {
    const int result = theirs(domain->ops).cq_open(domain, attributes, made, context);
    if (result != 0)
        return result;
    take_over((*made)->ops).read = [](fid_cq* queue, void* entries, std::size_t count) {
        state.reads_at_once = 0;
        return theirs(queue->ops).read(queue, entries, count);
    };
    require(!rules().has_silent_descriptor || attributes->wait_obj == FI_WAIT_NONE,
            "its descriptor would never wake a sleeper");
    return 0;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** made, void* context) {
    const char* value = rules().variable ? std::getenv(rules().variable) : "unneeded";
    require(value && value != rules().bad_value, "it lacks a setting that it needs");
    require(!(info->caps & rules().emulates), "it is asked for what it only emulates");
    require(!rules().picks_adapter || info->domain_attr->name == std::string_view("mock0"),
            "it is kept from picking its adapter");
    const int result = theirs(fabric->ops).domain(fabric, truth_of(info), made, context);
    if (result == 0) {
        fi_ops_domain& calls = take_over((*made)->ops);
        calls.endpoint = open_endpoint;
        calls.cq_open = open_queue;
        take_over((*made)->mr).regattr = register_region;
    }
    return result;
}

void rename(char*& name, const std::string& to) {
    std::free(std::exchange(name, strdup(to.c_str())));
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int fi_getinfo(std::uint32_t version, const char* node, const char* service, std::uint64_t flags, const fi_info* hints,
               fi_info** offers) {
    const int result = REAL(fi_getinfo)(version, node, service, flags, hints, offers);
    if (result != 0 || rules().provider.empty())
        return result;
    require((hints->domain_attr->mr_mode & rules().mr_mode) == rules().mr_mode && (hints->mode & FI_CONTEXT2),
            "a mode that it needs is not offered");
    fi_freeinfo(std::exchange(state.truth, *offers));
    const char* adapters = std::getenv("MOCK_ADAPTERS");
    *offers = nullptr;
    for (int adapter = adapters ? std::stoi(adapters) : 1; adapter-- > 0;) {
        fi_info* offer = fi_dupinfo(state.truth);
        rename(offer->fabric_attr->prov_name, std::string(rules().provider));
        rename(offer->domain_attr->name, "mock" + std::to_string(adapter));
        offer->domain_attr->mr_mode |= rules().mr_mode;
        offer->next = std::exchange(*offers, offer);
    }
    return 0;
}

int fi_fabric(fi_fabric_attr* attributes, fid_fabric** made, void* context) {
    if (std::getenv("BROKEN_FABRIC"))
        return -FI_EIO;
    const int result = REAL(fi_fabric)(state.truth ? state.truth->fabric_attr : attributes, made, context);
    if (result == 0)
        take_over((*made)->ops).domain = open_domain;
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
