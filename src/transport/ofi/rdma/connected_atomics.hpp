#pragma once

#include "transport/ofi/frame.hpp"
#include "transport/ofi/slots.hpp"

#include <map>
#include <optional>

namespace tutti::transport::ofi {

/// Posts an atomic, whose words lie in the operation's memory. Gives 0, FI_EAGAIN or another error.
struct AtomicPath {
    /// The operand, the expected value and the result.
    using Words = std::array<std::uint64_t, 3>;

    int post(Operation& operation, Atomic::Kind kind, std::uint64_t address, std::uint64_t key) const;

    fid_ep* endpoint = nullptr;
    /// Unspecified for a connected endpoint.
    fi_addr_t to = FI_ADDR_UNSPEC;
    /// The verbs provider of libfabric 1.17 takes the addresses of the operands for their values.
    bool passes_values = false;
};

/// Connected endpoints that carry only atomics, for a provider that has those in hardware on no other kind. Each
/// process dials the peers that it needs.
class ConnectedAtomics final : public Domain, private Operation::Owner {
public:
    /// One that this process has dialled.
    struct Link {
        enum class Stage : std::uint8_t { dialling, open, failed };

        Owned<fid_ep> endpoint;
        Stage stage = Stage::dialling;
    };

    /// Listens for callers that show the secret.
    ConnectedAtomics(Info info, const Secret& secret);

    std::string address() const { return address_of(listener_->fid); }
    /// The first call tries the adapter on a word of this process's own. Until then nothing needs to be polled.
    bool works();
    bool is_in_use() const { return works_ == true; }

    std::shared_ptr<Link> dial(const std::string& address, const Secret& secret);
    AtomicPath path(const Link& link) const { return {link.endpoint.get(), FI_ADDR_UNSPEC, passes_values_}; }

    /// Makes, accepts and ends connections. It takes a system call.
    bool poll_events();
    /// As Transport::arm.
    int arm_events();

private:
    Owned<fid_ep> open_endpoint(fi_info& info);
    void accept(const fi_eq_cm_entry& request, std::size_t data_bytes);
    void note_stage(fid* endpoint, Link::Stage stage);
    bool try_on_own_word();
    void on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) override;

    Secret secret_;
    Owned<fid_eq> events_;
    int events_descriptor_ = -1;
    Owned<fid_pep> listener_;
    std::map<fid*, std::weak_ptr<Link>> dialling_;
    std::map<fid*, Owned<fid_ep>> accepted_;
    std::optional<bool> works_;
    bool passes_values_ = false;
    /// That of the trial, once it is done.
    std::optional<int> trial_error_;
};

} // namespace tutti::transport::ofi
