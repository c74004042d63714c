#include "engine/transport_choice.hpp"

#include "base/error.hpp"

namespace tutti::engine {

TransportChoice TransportChoice::parse(std::string_view text) {
    if (text == "auto")
        return {true, NetworkKind::tcp};
    TransportChoice choice{false};
    for (std::size_t start = 0; start <= text.size();) {
        const std::string_view name = text.substr(start, text.find(',', start) - start);
        if (name == "shm")
            choice.uses_shared_memory = true;
        else if (name == "tcp")
            choice.network = NetworkKind::tcp;
        else
            fail(ErrorClass::arg, "TUTTI_TRANSPORTS is '{}', but must be auto, or a list of shm and tcp", text);
        start += name.size() + 1;
    }
    return choice;
}

} // namespace tutti::engine
