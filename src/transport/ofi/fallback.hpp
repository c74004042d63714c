#pragma once

#include "transport/ofi/transport.hpp"

#include <functional>

namespace tutti::transport::ofi {

/// A fabric, and TCP for the peers that it cannot reach. A sender chooses before its first packet, and never again, so
/// packets keep their order. The two directions between a pair may differ.
class FabricWithFallback final : public Transport {
public:
    using Explain = std::function<void(std::string_view cause)>;

    FabricWithFallback(std::unique_ptr<OfiTransport> fabric, std::unique_ptr<Transport> fallback, Explain explain);

    Capabilities capabilities() const override { return capabilities_; }
    Endpoint& endpoint_to(ProcessName peer) override;
    bool try_release(ProcessName peer, bool has_ended) override;
    void lose(ProcessName peer, Recipient& recipient) override;
    Registration register_memory(std::span<std::byte> memory, Access access) override {
        return fabric_->register_memory(memory, access);
    }
    bool poll(Recipient& recipient) override;
    bool has_backlog() const override { return fabric_->has_backlog() || fallback_->has_backlog(); }
    bool say_farewell() override { return fabric_->say_farewell(); }
    int arm() override;

private:
    class Route final : public Endpoint {
    public:
        Route(FabricWithFallback& owner, ProcessName peer);

        bool has_room() override { return (chosen_ || choose()) && chosen_->has_room(); }
        Posted send(Header header, std::span<const std::byte> payload, Haste haste) override;
        Posted lend(Header header, std::span<const std::byte> payload) override;
        Posted put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
                   Completion& completion) override;
        Posted get(std::span<std::byte> to, const Registration& local, RemoteAddress from,
                   Completion& completion) override;
        Posted atomic(const Atomic& atomic, RemoteAddress word, Completion& completion) override;
        Posted flush(Completion& completion) override { return chosen_ ? chosen_->flush(completion) : Posted::done; }

    private:
        /// False until it can.
        bool choose();
        bool has_fallback_outlasted_fabric();

        FabricWithFallback& owner_;
        ProcessName peer_;
        Connection& by_fabric_;
        Endpoint* chosen_ = nullptr;
        std::optional<os::Deadline> first_tried_;
        std::optional<os::Deadline> fallback_opened_;
    };

    std::unique_ptr<OfiTransport> fabric_;
    std::unique_ptr<Transport> fallback_;
    Explain explain_;
    /// Those of a route that has yet to choose.
    Capabilities capabilities_;
    std::map<ProcessName, Route> routes_;
    WaitSet armed_;
    /// Until then the fallback is polled only now and then, since that takes a system call.
    bool is_fallback_in_use_ = false;
    unsigned rounds_ = 0;
};

} // namespace tutti::transport::ofi
