#include "engine/transport_choice.hpp"

#include "transport/ofi/network.hpp"
#include "transport/tcp/network.hpp"

namespace tutti::engine {

TransportChoice TransportChoice::parse(std::string_view text) {
    if (text == "auto")
        return {true, NetworkKind::best};
    const auto names = [text](std::string_view transport) { return text.find(transport) != std::string_view::npos; };
    TransportChoice choice{names("shm")};
    if (names("tcp") || names("ofi"))
        choice.network = names("tcp") ? NetworkKind::tcp : NetworkKind::ofi;
    return choice;
}

std::unique_ptr<transport::Network> TransportChoice::open_network(ProcessName self, runtime::Modex& modex,
                                                                  bool spans_nodes) const {
    if (network == NetworkKind::ofi)
        return transport::ofi::open_network(self, modex);
    if (network == NetworkKind::best && spans_nodes)
        if (std::unique_ptr<transport::Network> fabric = transport::ofi::open_fast_network(self, modex))
            return fabric;
    return transport::tcp::open_network(self, modex);
}

} // namespace tutti::engine
