#include "transport/ofi/rdma/remote_access.hpp"

#include <rdma/fi_rma.h>

namespace tutti::transport::ofi {
namespace {

/// With the connection's sends, this stays within the 128 that ofi_rxm gives a queue pair.
constexpr int most_pieces_posted = 48;
constexpr Count shortest_piece = 128 * kib;

} // namespace

RemoteAccess::RemoteAccess(Site& site, const Contact& peer, fi_addr_t address, Listener& listener)
    : site_(site), peer_(peer), listener_(listener), addresses_{address, FI_ADDR_NOTAVAIL} {
    try {
        if (site.second_rail && !peer.second_rail.empty())
            addresses_[1] = site.second_rail->insert(peer.second_rail);
    } catch (const Error&) {
        has_second_rail_failed_ = true;
    }
}

RemoteAccess::~RemoteAccess() {
    if (addresses_[1] != FI_ADDR_NOTAVAIL)
        site_.second_rail->remove(addresses_[1]);
}

bool RemoteAccess::has_room() const {
    return waiting_.empty() && (posted_ == 0 || (posted_ < most_pieces_posted && site_.has_slots_to_spare()));
}

RemoteAccess::Transfer& RemoteAccess::begin(Verb verb, RemoteAddress remote, Completion* completion) {
    if (spare_.empty())
        spare_.push_back(transfers_.emplace_back(std::make_unique<Transfer>()).get());
    Transfer& transfer = *spare_.back();
    spare_.pop_back();
    transfer.verb = verb;
    transfer.remote = remote;
    transfer.completion = completion;
    transfer.result = nullptr;
    pending_.push_back(transfer);
    return transfer;
}

Slots& RemoteAccess::slots_of(const Transfer& transfer) const {
    return transfer.verb == Verb::atomic ? site_.atomic_slots : site_.slots_for(transfer.bounce->bytes);
}

Posted RemoteAccess::put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
                         Completion& completion) {
    return copy(Verb::put, {const_cast<std::byte*>(from.data()), from.size()}, local, to, completion);
}

Posted RemoteAccess::get(std::span<std::byte> to, const Registration& local, RemoteAddress from,
                         Completion& completion) {
    return copy(Verb::get, to, local, from, completion);
}

Posted RemoteAccess::copy(Verb verb, std::span<std::byte> memory, const Registration& local, RemoteAddress remote,
                          Completion& completion) {
    if (!has_room())
        return Posted::retry;
    const Count bytes = std::ssize(memory);
    const bool is_done = !local && verb == Verb::put;
    Operation* bounce = local ? nullptr : &site_.take_slot(site_.slots_for(bytes), *this, bytes);
    Transfer& transfer = begin(verb, remote, is_done ? nullptr : &completion);
    transfer.bounce = bounce;
    if (bounce) {
        if (verb == Verb::put)
            std::memcpy(bounce->data, memory.data(), bytes);
        else
            transfer.result = memory.data();
        add_piece(transfer, bounce->data, 0, bytes, 0);
    } else {
        transfer.local = Registrar::regions_of(local);
        const Count pieces = std::clamp<Count>(bytes / shortest_piece & ~Count{1}, 1, Transfer::most_pieces);
        const Count each = round_up(divide_rounding_up(bytes, pieces), 4 * kib);
        for (Count offset = 0; offset < bytes; offset += each)
            add_piece(transfer, memory.data() + offset, offset, std::min(each, bytes - offset),
                      can_stripe(transfer) ? transfer.unfinished % most_rails : 0);
    }
    post_waiting();
    return is_done ? Posted::done : Posted::pending;
}

bool RemoteAccess::can_stripe(const Transfer& transfer) const {
    return transfer.verb == Verb::get && addresses_[1] != FI_ADDR_NOTAVAIL && !has_second_rail_failed_ &&
           transfer.local->on_rail[1] && transfer.remote.keys[1] != FI_KEY_NOTAVAIL;
}

Posted RemoteAccess::atomic(const Atomic& atomic, RemoteAddress word, Completion& completion) {
    if (ConnectedAtomics* connected = site_.connected_atomics.get()) {
        if (!link_ && (peer_.atomics_listener.empty() || !connected->works()))
            return Posted::unsupported;
        if (!link_)
            link_ = connected->dial(peer_.atomics_listener, peer_.secret);
        if (link_->stage != ConnectedAtomics::Link::Stage::open)
            return link_->stage == ConnectedAtomics::Link::Stage::failed ? Posted::unsupported : Posted::retry;
    } else if (!site_.capabilities.has_atomics || !peer_.has_atomics) {
        return Posted::unsupported;
    } else if (atomic.kind == Atomic::Kind::read && atomics_pending_ > 0) {
        // Only a queue pair keeps a read behind an atomic.
        return Posted::retry;
    }
    if (!has_room())
        return Posted::retry;

    const AtomicPath::Words words{atomic.operand, atomic.expected};
    Operation& bounce = site_.take_slot(site_.atomic_slots, *this, sizeof words);
    std::memcpy(bounce.data, &words, sizeof words);
    Transfer& transfer = begin(Verb::atomic, word, &completion);
    transfer.kind = atomic.kind;
    transfer.bounce = &bounce;
    transfer.result = atomic.result;
    ++atomics_pending_;
    add_piece(transfer, bounce.data, 0, sizeof words, 0);
    post_waiting();
    return Posted::pending;
}

/// Every put and atomic asks for a completion on delivery, so a flush only waits for those before it.
Posted RemoteAccess::flush(Completion& completion) {
    if (pending_.empty())
        return Posted::done;
    begin(Verb::flush, {}, &completion);
    return Posted::pending;
}

void RemoteAccess::add_piece(Transfer& transfer, std::byte* data, Count offset, Count bytes, std::size_t rail) {
    Piece& piece = transfer.pieces.at(transfer.unfinished++);
    piece = {{{}, this, data, static_cast<std::size_t>(bytes)}, &transfer, offset, rail};
    waiting_.push_back(&piece);
}

int RemoteAccess::post(Piece& piece) {
    const Transfer& transfer = *piece.transfer;
    Operation& operation = piece.operation;
    operation.registration =
        transfer.bounce ? transfer.bounce->registration : transfer.local->on_rail[piece.rail].get();
    const fi_rma_iov remote{(transfer.remote + piece.offset).address & ~Registrar::bias, operation.bytes,
                            transfer.remote.keys[piece.rail]};
    fid_ep* const endpoint = &(piece.rail == 0 ? site_.port : *site_.second_rail).endpoint();
    if (transfer.verb == Verb::atomic)
        return (link_ ? site_.connected_atomics->path(*link_) : AtomicPath{endpoint, addresses_[0]})
            .post(operation, transfer.kind, remote.addr, remote.key);

    const iovec local{operation.data, operation.bytes};
    void* descriptor = operation.descriptor();
    const fi_msg_rma message{&local, &descriptor, 1, addresses_[piece.rail], &remote, 1, &operation.context, 0};
    return static_cast<int>(transfer.verb == Verb::put
                                ? -fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                                : -fi_readmsg(endpoint, &message, FI_COMPLETION));
}

bool RemoteAccess::is_elsewhere(const Piece& piece) const {
    return piece.rail > 0 || (link_ && piece.transfer->verb == Verb::atomic);
}

void RemoteAccess::post_waiting() {
    while (!waiting_.empty()) {
        Piece& piece = *waiting_.front();
        const int error = post(piece);
        if (error == 0) {
            ++posted_;
            site_.posted_elsewhere += is_elsewhere(piece);
            waiting_.erase(waiting_.begin());
        } else if (piece.rail > 0) {
            // It may still be connecting, or never will.
            has_second_rail_failed_ |= error != FI_EAGAIN;
            piece.rail = 0;
        } else {
            if (error != FI_EAGAIN)
                listener_.note_error(error);
            return;
        }
    }
}

bool RemoteAccess::attend() {
    post_waiting();
    return !pending_.empty() || (link_ && link_->stage == ConnectedAtomics::Link::Stage::dialling);
}

void RemoteAccess::on_done(Operation& operation, std::size_t /*bytes*/, int error, Recipient& /*recipient*/) {
    auto& piece = reinterpret_cast<Piece&>(operation);
    --posted_;
    site_.posted_elsewhere -= is_elsewhere(piece);
    if (error == 0 || is_cancelled_) {
        listener_.on_movement();
        if (--piece.transfer->unfinished == 0)
            finish(*piece.transfer);
        while (!pending_.empty() && pending_.front()->verb == Verb::flush)
            finish(*pending_.front());
    } else if (piece.rail > 0) {
        has_second_rail_failed_ = true;
        piece.rail = 0;
        waiting_.push_back(&piece);
    } else {
        failed_.push_back(&piece);
        listener_.note_error(error);
    }
}

void RemoteAccess::finish(Transfer& transfer) {
    pending_.erase(transfer);
    atomics_pending_ -= transfer.verb == Verb::atomic;
    if (Operation* bounce = transfer.bounce) {
        const std::span data(bounce->data, bounce->bytes);
        if (transfer.result)
            std::ranges::copy(transfer.verb == Verb::atomic ? data.last(sizeof(std::uint64_t)) : data,
                              static_cast<std::byte*>(transfer.result));
        site_.give_back(slots_of(transfer), *bounce);
    }
    transfer.bounce = nullptr;
    transfer.local.reset();
    spare_.push_back(&transfer);
    if (transfer.completion)
        transfer.completion->completed({});
}

void RemoteAccess::cancel_all() {
    is_cancelled_ = true;
    for (std::vector<Piece*>* unposted : {&waiting_, &failed_})
        for (const Piece* piece : std::exchange(*unposted, {}))
            --piece->transfer->unfinished;
    for (Transfer* next = pending_.front(); Transfer* transfer = next;) {
        next = decltype(pending_)::next(*transfer);
        transfer->result = nullptr;
        if (Completion* completion = std::exchange(transfer->completion, nullptr))
            completion->completed(std::make_error_code(std::errc::operation_canceled));
        if (transfer->unfinished == 0)
            finish(*transfer);
    }
}

} // namespace tutti::transport::ofi
