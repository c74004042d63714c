#include "transport/ofi/rdma/connected_atomics.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <sched.h>

#include <atomic>

namespace tutti::transport::ofi {
namespace {

constexpr std::chrono::seconds longest_trial(5);

/// Atomics deliver no packets.
class Nobody final : public Recipient {
    void deliver(ProcessName /*from*/, const Packet& /*packet*/) override {}
    std::byte* landing_place(Header /*header*/, std::size_t /*bytes*/) override { return nullptr; }
};

} // namespace

int AtomicPath::post(Operation& operation, Atomic::Kind kind, std::uint64_t address, std::uint64_t key) const {
    auto& [operand, expected, result] = *reinterpret_cast<Words*>(operation.data);
    void* descriptor = operation.descriptor();
    if (kind == Atomic::Kind::read)
        return static_cast<int>(
            -fi_read(endpoint, &result, sizeof result, descriptor, to, address, key, &operation.context));

    const auto place_of = [this](std::uint64_t& word) {
        return fi_ioc{passes_values ? reinterpret_cast<void*>(word) : &word, 1};
    };
    fi_ioc source = place_of(operand);
    const fi_ioc compared = place_of(expected);
    fi_ioc fetched{&result, 1};
    const fi_rma_ioc target{address, 1, key};
    const bool adds = kind == Atomic::Kind::add;
    // In libfabric 1.17 the verbs provider's forms with flags add the peer's address in place of the operand.
    if (to == FI_ADDR_UNSPEC)
        return static_cast<int>(adds ? -fi_fetch_atomic(endpoint, source.addr, 1, descriptor, &result, descriptor, to,
                                                        address, key, FI_UINT64, FI_SUM, &operation.context)
                                     : -fi_compare_atomic(endpoint, source.addr, 1, descriptor, compared.addr,
                                                          descriptor, &result, descriptor, to, address, key, FI_UINT64,
                                                          FI_CSWAP, &operation.context));
    const fi_msg_atomic message{
        &source, &descriptor, 1, to, &target, 1, FI_UINT64, adds ? FI_SUM : FI_CSWAP, &operation.context, 0};
    // cxi would otherwise keep the word in the adapter's cache.
    constexpr std::uint64_t flags = FI_COMPLETION | FI_DELIVERY_COMPLETE;
    return static_cast<int>(
        adds ? -fi_fetch_atomicmsg(endpoint, &message, &fetched, &descriptor, 1, flags)
             : -fi_compare_atomicmsg(endpoint, &message, &compared, &descriptor, 1, &fetched, &descriptor, 1, flags));
}

ConnectedAtomics::ConnectedAtomics(Info info, const Secret& secret) : Domain(std::move(info)), secret_(secret) {
    fi_eq_attr attributes{.wait_obj = FI_WAIT_FD};
    make(events_, "open an event queue",
         [&](fid_eq** made) { return fi_eq_open(fabric_.get(), &attributes, made, nullptr); });
    check(fi_control(&events_->fid, FI_GETWAIT, &events_descriptor_), "wait for events");
    make(listener_, "open a listener",
         [&](fid_pep** made) { return fi_passive_ep(fabric_.get(), info_.get(), made, nullptr); });
    check(fi_pep_bind(listener_.get(), &events_->fid, 0), "bind an event queue");
    check(fi_listen(listener_.get()), "listen");
}

Owned<fid_ep> ConnectedAtomics::open_endpoint(fi_info& info) {
    constexpr std::size_t deepest = 64;
    info.tx_attr->size = deepest;
    info.rx_attr->size = 1;
    Owned<fid_ep> endpoint;
    make(endpoint, "open an endpoint", [&](fid_ep** made) { return fi_endpoint(domain_.get(), &info, made, nullptr); });
    check(fi_ep_bind(endpoint.get(), &events_->fid, 0), "bind an event queue");
    check(fi_ep_bind(endpoint.get(), &queue_->fid, FI_TRANSMIT), "bind a completion queue");
    check(fi_enable(endpoint.get()), "enable an endpoint");
    return endpoint;
}

std::shared_ptr<ConnectedAtomics::Link> ConnectedAtomics::dial(const std::string& address, const Secret& secret) {
    auto link = std::make_shared<Link>();
    const Info info(Library::get()->duplicate_info(info_.get()));
    std::free(std::exchange(info->dest_addr, std::malloc(address.size())));
    info->dest_addrlen = address.copy(static_cast<char*>(info->dest_addr), address.size());
    try {
        link->endpoint = open_endpoint(*info);
        check(fi_connect(link->endpoint.get(), info->dest_addr, &secret, sizeof secret), "connect");
        dialling_[&link->endpoint->fid] = link;
    } catch (const Error&) {
        link->stage = Link::Stage::failed;
    }
    return link;
}

void ConnectedAtomics::accept(const fi_eq_cm_entry& request, std::size_t data_bytes) {
    const Info info(request.info);
    Secret shown;
    std::memcpy(&shown, request.data, std::min(data_bytes, sizeof shown));
    if (!shown.matches(secret_)) {
        fi_reject(listener_.get(), info->handle, nullptr, 0);
        return;
    }
    try {
        Owned<fid_ep> endpoint = open_endpoint(*info);
        check(fi_accept(endpoint.get(), nullptr, 0), "accept a connection");
        fid* const name = &endpoint->fid;
        accepted_[name] = std::move(endpoint);
    } catch (const Error&) {
        // The caller learns of it, and does without.
        return;
    }
}

void ConnectedAtomics::note_stage(fid* endpoint, Link::Stage stage) {
    if (const auto found = dialling_.extract(endpoint); found && !found.mapped().expired())
        found.mapped().lock()->stage = stage;
    if (stage == Link::Stage::failed)
        accepted_.erase(endpoint);
}

bool ConnectedAtomics::poll_events() {
    alignas(fi_eq_cm_entry) std::array<std::byte, 512> buffer;
    std::uint32_t event = 0;
    const ssize_t bytes = fi_eq_read(events_.get(), &event, buffer.data(), buffer.size(), 0);
    const auto& entry = *reinterpret_cast<const fi_eq_cm_entry*>(buffer.data());
    if (fi_eq_err_entry error{}; bytes == -FI_EAVAIL && fi_eq_readerr(events_.get(), &error, 0) > 0)
        note_stage(error.fid, Link::Stage::failed);
    else if (bytes < static_cast<ssize_t>(sizeof entry))
        return false;
    else if (event == FI_CONNREQ)
        accept(entry, bytes - sizeof entry);
    else
        note_stage(entry.fid, event == FI_CONNECTED ? Link::Stage::open : Link::Stage::failed);
    return true;
}

int ConnectedAtomics::arm_events() {
    fid* queue = &events_->fid;
    return fi_trywait(fabric_.get(), &queue, 1) == 0 ? events_descriptor_ : Transport::is_busy;
}

bool ConnectedAtomics::works() {
    if (!works_)
        works_ = try_on_own_word();
    return *works_;
}

/// Some adapters have no atomics, and some take words for big-endian. What is added also shows how the provider takes
/// its operands.
bool ConnectedAtomics::try_on_own_word() {
    struct Trial {
        AtomicPath::Words words{3, 0, 0};
        std::uint64_t target = 1;
        Operation operation;
    };
    const auto trial = std::make_unique<Trial>();
    const MemoryRegion region = try_register(reinterpret_cast<std::byte*>(trial.get()), sizeof(Trial),
                                             FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE);
    if (!region || !requires_mode(FI_MR_VIRT_ADDR))
        return false;
    trial->operation = {{}, this, reinterpret_cast<std::byte*>(&trial->words), sizeof trial->words, region.get()};
    const std::shared_ptr<Link> link = dial(address(), secret_);
    const os::Deadline limit = os::Clock::now() + longest_trial;
    const auto await = [&](auto is_over) {
        for (Nobody nobody; !is_over() && os::Clock::now() < limit;)
            if (!poll_events() && !poll(nobody))
                sched_yield();
    };
    await([&] { return link->stage != Link::Stage::dialling; });
    if (link->stage != Link::Stage::open ||
        path(*link).post(trial->operation, Atomic::Kind::add, reinterpret_cast<std::uintptr_t>(&trial->target),
                         fi_mr_key(region.get())) != 0)
        return false;
    await([&] { return trial_error_.has_value(); });
    const std::uint64_t added = std::atomic_ref(trial->target).load() - 1;
    passes_values_ = added == reinterpret_cast<std::uintptr_t>(&trial->words);
    return trial_error_ == 0 && trial->words.back() == 1 && (passes_values_ || added == trial->words.front());
}

void ConnectedAtomics::on_done(Operation& /*operation*/, std::size_t /*bytes*/, int error, Recipient& /*recipient*/) {
    trial_error_ = error;
}

} // namespace tutti::transport::ofi
