#include "transport/ofi/provider.hpp"

#include "base/settings.hpp"
#include "os/cpu/hardware.hpp"
#include "os/net/contact.hpp"
#include "transport/ofi/adapters.hpp"
#include "transport/ofi/demands.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/ofi/library.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <bit>

namespace tutti::transport::ofi {
namespace {

/// The latest that this code is written to. From here on efa reads by RDMA wherever its adapter can.
constexpr std::uint32_t interface_version = FI_VERSION(1, 18);
/// A loan's tag holds a rank, and as many bits again that a stranger cannot guess.
constexpr int fewest_tag_bits = 48;

/// Empty unless the offer has one.
os::IpAddress ip_address_of(const fi_info& info) {
    const auto bytes_of = [](const auto& address) {
        return os::IpAddress{{reinterpret_cast<const char*>(&address), sizeof address}};
    };
    if (!info.src_addr || info.addr_format == FI_FORMAT_UNSPEC || info.addr_format > FI_SOCKADDR_IN6)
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
                               [&](const os::Interface& one) { return one.address == ip_address_of(info); });
}

bool serves(const fi_info& info) {
    return info.ep_attr->max_msg_size >= largest_loan && std::popcount(tag_mask(info)) >= fewest_tag_bits &&
           !(info.nic && info.nic->link_attr && info.nic->link_attr->state == FI_LINK_DOWN) &&
           is_on_allowed_interface(info);
}

Info requirements(std::uint64_t capabilities, fi_ep_type type) {
    Info hints(Library::get()->duplicate_info(nullptr));
    if (!hints)
        throw std::bad_alloc();
    hints->caps = capabilities;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = type;
    fi_domain_attr& domain = *hints->domain_attr;
    domain.mr_mode = FI_MR_LOCAL | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR | FI_MR_ENDPOINT |
                     (capabilities & FI_HMEM ? FI_MR_HMEM : 0);
    // The engine's lock lets in one thread at a time.
    domain.threading = FI_THREAD_DOMAIN;
    return hints;
}

/// A list.
Info offers_for(const fi_info& hints) {
    const Library& library = *Library::get();
    fi_info* first = nullptr;
    const int result =
        library.get_info(std::min(interface_version, library.version()), nullptr, nullptr, 0, &hints, &first);
    return Info(result == 0 ? first : nullptr);
}

std::string_view adapter_name(const fi_info& info) {
    const fi_device_attr* device = info.nic ? info.nic->device_attr : nullptr;
    return device && device->name ? device->name : info.domain_attr->name;
}

/// The first offer for each adapter of one provider: of `provider` or, if that is empty, of the best.
std::vector<Info> offers_by_adapter(std::uint64_t capabilities, std::string_view provider) {
    const Info hints = requirements(capabilities, FI_EP_RDM);
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    // The engine has a progress thread of its own.
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    const Info all = offers_for(*hints);
    const fi_info* best = nullptr;
    for (const fi_info* offer = provider.empty() ? all.get() : nullptr; offer; offer = offer->next)
        if ((!best || is_fast(*offer) > is_fast(*best)) && serves(*offer))
            provider = (best = offer)->fabric_attr->prov_name;

    std::vector<Info> offers;
    for (const fi_info* offer = all.get(); offer; offer = offer->next)
        if (offer->fabric_attr->prov_name == provider &&
            std::ranges::none_of(offers, [&](const Info& had) { return adapter_name(*had) == adapter_name(*offer); }) &&
            serves(*offer))
            offers.emplace_back(Library::get()->duplicate_info(offer));
    return offers;
}

/// Beyond tagged messages, the most wanted first.
std::vector<std::uint64_t> extras_for(const Demands& demands) {
    std::vector<std::uint64_t> extras;
    if (settings().gpu_hmem)
        extras.push_back(FI_HMEM);
    if (settings().rdma < 0 ? demands.has_rdma : settings().rdma == 1)
        extras.push_back(FI_RMA);
    if (settings().rdma != 0 && demands.atomics == HardwareAtomics::on_datagram_endpoint)
        extras.push_back(FI_ATOMIC);
    return extras;
}

Adapter describe(const fi_info& offer, const std::vector<os::Interface>& interfaces) {
    Adapter adapter{offer.fabric_attr->name};
    // There may be no route between subnets.
    const os::IpAddress address = ip_address_of(offer);
    const auto own = std::ranges::find_if(interfaces, [&](const os::Interface& one) { return one.address == address; });
    if (own != interfaces.end())
        adapter.network += " " + address.prefix(own->prefix_bits).text();
    if (offer.nic && offer.nic->link_attr)
        adapter.bits_per_second = static_cast<Count>(offer.nic->link_attr->speed);
    if (offer.nic && offer.nic->bus_attr && offer.nic->bus_attr->bus_type == FI_BUS_PCI) {
        const fi_pci_attr& pci = offer.nic->bus_attr->attr.pci;
        adapter.is_near = std::ranges::includes(os::cpus_near(fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain_id,
                                                                          pci.bus_id, pci.device_id, pci.function_id)),
                                                os::allowed_cpus());
    }
    return adapter;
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

std::vector<Info> best_rails(int turn) {
    // The provider is chosen by what all need, so that hosts with and without GPUs take the same.
    std::uint64_t capabilities = FI_TAGGED;
    std::vector<Info> offers = offers_by_adapter(capabilities, {});
    if (offers.empty())
        return {};
    const std::string provider = offers.front()->fabric_attr->prov_name;
    const Demands demands = demands_of(provider);
    for (const std::uint64_t extra : extras_for(demands)) {
        if (std::vector<Info> richer = offers_by_adapter(capabilities | extra, provider); !richer.empty()) {
            offers = std::move(richer);
            capabilities |= extra;
        }
    }
    // An offer may have more than was asked for.
    for (const Info& offer : offers)
        offer->caps &= capabilities | ~(FI_RMA | FI_ATOMIC);
    if (offers.size() == 1 || !demands.is_fast || demands.chooses_adapter) {
        offers.resize(1);
        return offers;
    }

    const std::vector<os::Interface> interfaces = os::list_interfaces();
    std::vector<Adapter> adapters;
    adapters.reserve(offers.size());
    for (const Info& offer : offers)
        adapters.push_back(describe(*offer, interfaces));
    std::vector<Info> rails;
    for (const std::size_t index : choose_rails(adapters, turn))
        if (rails.empty() || (capabilities & FI_RMA))
            rails.push_back(std::move(offers[index]));
    return rails;
}

Info offer_of_atomics(const fi_info& rail) {
    const Info hints = requirements(FI_RMA | FI_ATOMIC, FI_EP_MSG);
    hints->mode |= FI_RX_CQ_DATA;
    hints->fabric_attr->prov_name = strdup(std::string(demands_of(rail.fabric_attr->prov_name).provider).c_str());
    hints->domain_attr->name = strdup(rail.domain_attr->name);
    const Info all = offers_for(*hints);
    for (const fi_info* offer = all.get(); offer; offer = offer->next)
        if (ip_address_of(*offer) == ip_address_of(rail))
            return Info(Library::get()->duplicate_info(offer));
    return nullptr;
}

} // namespace tutti::transport::ofi
