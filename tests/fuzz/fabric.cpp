// Plays libfabric to an intake: the endpoint is real, but its receives stay here, and it neither sends nor is polled.
#include "base/settings.hpp"
#include "base/wire.hpp"
#include "target.hpp"
#include "transport/ofi/intake.hpp"

#include <rdma/fi_tagged.h>

#include <algorithm>
#include <cstdlib>

namespace tutti::fuzz {
namespace {

namespace ofi = transport::ofi;

constexpr ofi::Secret fabric_secret{1, 2};

std::vector<ofi::Operation*> posted;

ssize_t post_receive(fid_ep* /*endpoint*/, void* /*data*/, std::size_t /*bytes*/, void* /*key*/, fi_addr_t /*from*/,
                     std::uint64_t /*tag*/, std::uint64_t /*ignored*/, void* context) {
    posted.push_back(static_cast<ofi::Operation*>(context));
    return 0;
}

ofi::Port& open_port() {
    ::setenv("FI_PROVIDER", "tcp", 1); // NOLINT(concurrency-mt-unsafe): there is one thread
    settings().interfaces = "127.0.0.1";
    const ofi::Quarantine quarantine(2);
    ofi::Info provider = ofi::Library::get() ? std::move(ofi::best_rails(0).at(0)) : nullptr;
    if (!provider)
        fail(ErrorClass::other, "libfabric's provider tcp is missing");
    static fi_ops_tagged operations{.size = sizeof operations, .recv = post_receive};
    auto* port = new ofi::Port(std::move(provider));
    port->endpoint_->tagged = &operations;
    return *port;
}

struct Drain final : transport::Recipient, ofi::Intake::Listener {
    void deliver(ProcessName /*from*/, const transport::Packet& packet) override { text_of(packet.payload); }
    std::byte* landing_place(transport::Header /*header*/, std::size_t /*bytes*/) override { return nullptr; }
    void on_broken(ProcessName /*sender*/, int /*error*/) override {}
};

} // namespace

Inputs fabric_seeds() {
    using enum ofi::FrameKind;
    const auto frame = [](std::uint32_t sequence, ofi::FrameKind kind, const std::string& payload) {
        return bytes_of(ofi::Frame{fabric_secret, {7, 1}, sequence, kind}) + payload;
    };
    const std::string lent = bytes_of(ofi::Loan{77, 4});
    return {wire::encode(Inputs{frame(0, greeting, ""), frame(2, packet, "late"), frame(1, packet, "early")}),
            wire::encode(Inputs{frame(0, loan, lent), frame(1, loan, lent), frame(2, packet, ""), "lent", "more"})};
}

/// A message that is too short for a frame goes to a loan, if one is waiting.
void take_fabric_frames(std::string_view bytes) {
    static ofi::Port& port = open_port();
    const auto messages = wire::decode<Inputs>(bytes);
    posted.clear();
    Drain drain;
    ofi::Intake intake(port, fabric_secret, drain);
    const auto is_loan = [](const ofi::Operation* receive) { return receive->tag != ofi::frame_tag; };
    for (const std::string& message : messages) {
        auto found = std::ranges::find(posted, message.size() < sizeof(ofi::Frame), is_loan);
        if (found == posted.end())
            found = posted.begin();
        ofi::Operation& receive = **found;
        posted.erase(found);
        const std::size_t taken = message.copy(reinterpret_cast<char*>(receive.data), receive.bytes);
        receive.owner->on_done(receive, taken, taken < message.size() ? FI_ETRUNC : 0, drain);
    }
}

} // namespace tutti::fuzz
