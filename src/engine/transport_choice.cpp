#include "engine/transport_choice.hpp"

#include "transport/ofi/open.hpp"
#include "transport/tcp/transport.hpp"

/// A test program may define this, to put a mock around the network. It takes one transport over and gives up another.
extern "C" [[gnu::weak, gnu::visibility("default")]] tutti::transport::Transport*
tutti_wrap_network(tutti::transport::Transport* network, tutti::ProcessName self);

namespace tutti::engine {
namespace {

std::unique_ptr<transport::Transport> open_kind(NetworkKind network, runtime::Job& job, runtime::Modex& modex) {
    if (network == NetworkKind::ofi)
        return transport::ofi::open_network(job, modex);
    std::unique_ptr<transport::Transport> tcp = transport::tcp::open_network(job, modex);
    if (network == NetworkKind::best && !job.own_share().holds_whole_job())
        return transport::ofi::prefer_fast_network(job, modex, std::move(tcp));
    return tcp;
}

} // namespace

TransportChoice TransportChoice::parse(std::string_view text) {
    if (text == "auto")
        return {true, NetworkKind::best};
    const auto names = [text](std::string_view transport) { return text.find(transport) != std::string_view::npos; };
    TransportChoice choice{names("shm")};
    if (names("tcp") || names("ofi"))
        choice.network = names("tcp") ? NetworkKind::tcp : NetworkKind::ofi;
    return choice;
}

std::unique_ptr<transport::Transport> TransportChoice::open_network(runtime::Job& job, runtime::Modex& modex) const {
    std::unique_ptr<transport::Transport> opened = open_kind(network, job, modex);
    if (tutti_wrap_network)
        opened.reset(tutti_wrap_network(opened.release(), job.self()));
    return opened;
}

} // namespace tutti::engine
