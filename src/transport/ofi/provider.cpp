#include "transport/ofi/provider.hpp"

#include "base/settings.hpp"
#include "os/net/contact.hpp"
#include "transport/ofi/demands.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/ofi/library.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <bit>

namespace tutti::transport::ofi {
namespace {

/// The version of the interface that this code is written to.
constexpr std::uint32_t interface_version = FI_VERSION(1, 9);
/// The first that says which kind of memory is being registered.
constexpr std::uint32_t hmem_interface_version = FI_VERSION(1, 10);
/// A loan's tag holds a rank, and as many bits again that a stranger cannot guess.
constexpr int fewest_tag_bits = 48;

os::IpAddress address_of(const fi_info& info) {
    const auto bytes_of = [](const auto& address) {
        return os::IpAddress{{reinterpret_cast<const char*>(&address), sizeof address}};
    };
    if (!info.src_addr)
        return {};
    if (static_cast<const sockaddr*>(info.src_addr)->sa_family == AF_INET6)
        return bytes_of(static_cast<const sockaddr_in6*>(info.src_addr)->sin6_addr);
    return bytes_of(static_cast<const sockaddr_in*>(info.src_addr)->sin_addr);
}

/// TUTTI_INTERFACES holds for the providers that open ports.
bool is_on_allowed_interface(const fi_info& info) {
    if (!demands_of(info.fabric_attr->prov_name).listens_on_ip)
        return true;
    return std::ranges::any_of(os::chosen_interfaces(settings().interfaces),
                               [&](const os::Interface& one) { return one.address == address_of(info); });
}

bool serves(const fi_info& info) {
    return info.ep_attr->max_msg_size >= largest_loan && std::popcount(tag_mask(info)) >= fewest_tag_bits &&
           is_on_allowed_interface(info);
}

Info requirements(bool takes_device_memory) {
    Info hints(Library::get()->duplicate_info(nullptr));
    if (!hints)
        throw std::bad_alloc();
    hints->caps = FI_TAGGED;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    fi_domain_attr& domain = *hints->domain_attr;
    domain.mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR | FI_MR_ENDPOINT;
    domain.resource_mgmt = FI_RM_ENABLED;
    // The engine's lock lets in one thread at a time, and the engine has a progress thread of its own.
    domain.threading = FI_THREAD_DOMAIN;
    domain.data_progress = FI_PROGRESS_MANUAL;
    if (takes_device_memory) {
        hints->caps |= FI_HMEM;
        domain.mr_mode |= FI_MR_HMEM;
    }
    return hints;
}

Info best_offer(bool takes_device_memory) {
    const Library& library = *Library::get();
    fi_info* first = nullptr;
    if (library.get_info(takes_device_memory ? hmem_interface_version : interface_version, nullptr, nullptr, 0,
                         requirements(takes_device_memory).get(), &first) != 0)
        return {};
    const Info offers(first);
    const fi_info* best = nullptr;
    for (const fi_info* offer = first; offer; offer = offer->next)
        if ((!best || is_fast(*offer) > is_fast(*best)) && serves(*offer))
            best = offer;
    return Info(best ? library.duplicate_info(best) : nullptr);
}

} // namespace

void InfoDeleter::operator()(fi_info* info) const {
    Library::get()->free_info(info);
}

bool is_fast(const fi_info& info) {
    return demands_of(info.fabric_attr->prov_name).is_fast;
}

std::uint64_t tag_mask(const fi_info& info) {
    const std::uint64_t format = info.ep_attr->mem_tag_format;
    return format == 0 ? UINT64_MAX : UINT64_MAX >> std::countl_zero(format);
}

Info best_provider() {
    Info best = best_offer(false);
    // Hosts with and without GPUs must choose the same provider.
    if (Info with_hmem = best && settings().gpu_hmem ? best_offer(true) : nullptr;
        with_hmem && std::string_view(with_hmem->fabric_attr->prov_name) == best->fabric_attr->prov_name)
        return with_hmem;
    return best;
}

} // namespace tutti::transport::ofi
