#include "engine/transport_choice.hpp"

#include "base/error.hpp"
#include "transport/ofi/network.hpp"
#include "transport/tcp/network.hpp"

namespace tutti::engine {

TransportChoice TransportChoice::parse(std::string_view text) {
    if (text == "auto")
        return {true, NetworkKind::best};
    TransportChoice choice{false};
    for (std::size_t start = 0; start <= text.size();) {
        const std::string_view name = text.substr(start, text.find(',', start) - start);
        if (name == "shm")
            choice.uses_shared_memory = true;
        else if (name == "tcp" && choice.network != NetworkKind::ofi)
            choice.network = NetworkKind::tcp;
        else if (name == "ofi" && choice.network != NetworkKind::tcp)
            choice.network = NetworkKind::ofi;
        else
            fail(ErrorClass::arg, "TUTTI_TRANSPORTS is '{}', but must be auto, shm, tcp, ofi, shm,tcp or shm,ofi",
                 text);
        start += name.size() + 1;
    }
    return choice;
}

std::unique_ptr<transport::Network> TransportChoice::open_network(ProcessName self, bootstrap::Modex& modex,
                                                                  bool spans_nodes) const {
    if (network == NetworkKind::ofi)
        return transport::ofi::open_network(self, modex);
    if (network == NetworkKind::best && spans_nodes)
        if (std::unique_ptr<transport::Network> fabric = transport::ofi::open_fast_network(self, modex))
            return fabric;
    return transport::tcp::open_network(self, modex);
}

} // namespace tutti::engine
