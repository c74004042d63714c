#include "transport/ofi/fallback.hpp"

#include "base/settings.hpp"
#include "memory/kind.hpp"

#include <algorithm>

namespace tutti::transport::ofi {
namespace {

constexpr unsigned rounds_per_idle_fallback = 256;
/// A fabric connects well within this, unless the peer computes.
constexpr std::chrono::seconds head_start(1);

/// Notes whether a poll has delivered a packet, which a connection alone does not.
class Witness final : public Recipient {
public:
    Witness(Recipient& recipient, bool& has_delivered) : recipient_(recipient), has_delivered_(has_delivered) {}

    void deliver(ProcessName from, const Packet& packet) override {
        has_delivered_ = true;
        recipient_.deliver(from, packet);
    }
    /// A peer that is sent to by the fabric may still send by TCP, which cannot write to a GPU.
    std::byte* landing_place(Header header, std::size_t bytes) override {
        std::byte* const place = recipient_.landing_place(header, bytes);
        return place && memory::is_on_gpu(place) ? nullptr : place;
    }
    void on_disconnect() override { recipient_.on_disconnect(); }

private:
    Recipient& recipient_;
    bool& has_delivered_;
};

} // namespace

FabricWithFallback::FabricWithFallback(std::unique_ptr<OfiTransport> fabric, std::unique_ptr<Transport> fallback,
                                       Explain explain)
    : fabric_(std::move(fabric)), fallback_(std::move(fallback)), explain_(std::move(explain)),
      capabilities_(fabric_->capabilities()) {
    // TCP answers "unsupported" to the rest.
    capabilities_.largest_packet = std::min(capabilities_.largest_packet, fallback_->capabilities().largest_packet);
    capabilities_.largest_loan = std::min(capabilities_.largest_loan, fallback_->capabilities().largest_loan);
    capabilities_.takes_device_memory = false;
}

Endpoint& FabricWithFallback::endpoint_to(ProcessName peer) {
    Route& route = routes_.try_emplace(peer, *this, peer).first->second;
    fallback_->endpoint_to(peer);
    return route;
}

bool FabricWithFallback::try_release(ProcessName peer, bool has_ended) {
    routes_.erase(peer);
    return fabric_->try_release(peer, has_ended) && fallback_->try_release(peer, has_ended);
}

void FabricWithFallback::lose(ProcessName peer, Recipient& recipient) {
    fabric_->lose(peer, recipient);
    Witness witness(recipient, is_fallback_in_use_);
    fallback_->lose(peer, witness);
}

bool FabricWithFallback::poll(Recipient& recipient) {
    const bool moved = fabric_->poll(recipient);
    if (!is_fallback_in_use_ && !fallback_->has_backlog() && ++rounds_ % rounds_per_idle_fallback != 0)
        return moved;
    Witness witness(recipient, is_fallback_in_use_);
    return fallback_->poll(witness) || moved;
}

int FabricWithFallback::arm() {
    rounds_ = rounds_per_idle_fallback - 1;
    return armed_.combine(std::array{fabric_->arm(), fallback_->arm()});
}

FabricWithFallback::Route::Route(FabricWithFallback& owner, ProcessName peer)
    : Endpoint(owner.capabilities_), owner_(owner), peer_(peer), by_fabric_(owner.fabric_->endpoint_to(peer)) {}

Posted FabricWithFallback::Route::send(Header header, std::span<const std::byte> payload, Haste haste) {
    return chosen_ || choose() ? chosen_->send(header, payload, haste) : Posted::retry;
}

Posted FabricWithFallback::Route::lend(Header header, std::span<const std::byte> payload) {
    return chosen_ || choose() ? chosen_->lend(header, payload) : Posted::retry;
}

Posted FabricWithFallback::Route::put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
                                      Completion& completion) {
    return chosen_ || choose() ? chosen_->put(from, local, to, completion) : Posted::retry;
}

Posted FabricWithFallback::Route::get(std::span<std::byte> to, const Registration& local, RemoteAddress from,
                                      Completion& completion) {
    return chosen_ || choose() ? chosen_->get(to, local, from, completion) : Posted::retry;
}

Posted FabricWithFallback::Route::atomic(const Atomic& atomic, RemoteAddress word, Completion& completion) {
    return chosen_ || choose() ? chosen_->atomic(atomic, word, completion) : Posted::retry;
}

bool FabricWithFallback::Route::choose() {
    if (by_fabric_.has_room()) {
        chosen_ = &by_fabric_;
        capabilities_ = &by_fabric_.capabilities();
        return true;
    }
    if (by_fabric_.refusal().empty() && has_fallback_outlasted_fabric())
        by_fabric_.refuse(fmt::format("nothing moves {}", by_fabric_.describe()));
    if (by_fabric_.refusal().empty())
        return false;
    owner_.explain_(by_fabric_.refusal());
    owner_.is_fallback_in_use_ = true;
    chosen_ = &owner_.fallback_->endpoint_to(peer_);
    return true;
}

/// A provider does not tell a peer that computes from one that is out of reach. But one that has answered by TCP is
/// inside the library, and would have answered on the fabric too.
bool FabricWithFallback::Route::has_fallback_outlasted_fabric() {
    const os::Deadline now = os::Clock::now();
    if (!first_tried_)
        first_tried_ = now;
    if (!fallback_opened_ && now - *first_tried_ > head_start && owner_.fallback_->endpoint_to(peer_).has_room())
        fallback_opened_ = now;
    return fallback_opened_ && now - *fallback_opened_ > std::chrono::seconds(settings().link_timeout) / 4;
}

} // namespace tutti::transport::ofi
