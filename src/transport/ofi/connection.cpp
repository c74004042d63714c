#include "transport/ofi/connection.hpp"

#include "base/settings.hpp"
#include "base/wire.hpp"
#include "os/system.hpp"

#include <cstdio>

namespace tutti::transport::ofi {
namespace {

using namespace std::chrono_literals;

constexpr int most_posted = 64;
/// If both sides dial at once, the tcp provider may drop a connection that it has just reported, with what was sent on
/// it.
constexpr int most_greetings = 8;
constexpr int rank_bits_in_tag = 24;
/// How long a connection stands still before it first asks whether its peer has ended.
constexpr auto first_question = 250ms;
/// A peer's end also shows as an error, and it takes a moment to reach the registry.
constexpr auto time_for_news = 3s;

} // namespace

bool Connection::has_room() {
    if (stage_ == Stage::unused) {
        stage_ = Stage::seeking;
        mark_busy();
    }
    if (stage_ != Stage::open)
        return stage_ == Stage::closed;
    return !is_lending_ && waiting_.empty() && (posted_ == 0 || (posted_ < most_posted && site_.has_slots_to_spare()));
}

Posted Connection::send(Header header, std::span<const std::byte> payload, Haste /*haste*/) {
    if (!has_room())
        return Posted::retry;
    if (stage_ != Stage::closed)
        send_frame(FrameKind::packet, header, payload);
    return Posted::done;
}

Posted Connection::lend(Header header, std::span<const std::byte> payload) {
    if (stage_ == Stage::closed || !has_room())
        return send(header, payload, Haste::now);
    const std::optional<MemoryRegion> on_gpu = site_.port.register_if_on_gpu(payload.data(), payload.size());
    if (on_gpu && !*on_gpu)
        return Posted::unsupported;
    if (!on_gpu && payload.size() <= largest_packet)
        return send(header, payload, Haste::now);
    // No two ranks of a job have the same tag, and none has that of frames.
    if (loan_.tag == frame_tag)
        loan_.tag = ((os::random_bits() | 1) << rank_bits_in_tag ^ site_.self.rank) & site_.port.tag_mask();
    loan_registration_ = on_gpu ? *on_gpu : site_.port.register_if_required(payload.data(), payload.size(), FI_SEND);
    loan_ = {{}, this, const_cast<std::byte*>(payload.data()), payload.size(), loan_registration_.get(), loan_.tag};
    is_lending_ = true;
    const Loan loan{loan_.tag, payload.size()};
    send_frame(FrameKind::loan, header, std::as_bytes(std::span(&loan, 1)));
    waiting_.push_back(&loan_);
    post_waiting();
    return Posted::done;
}

RemoteAccess* Connection::access() {
    has_room();
    if (stage_ != Stage::open)
        return nullptr;
    if (!access_)
        access_ =
            std::make_unique<RemoteAccess>(site_, contact_, address_, static_cast<RemoteAccess::Listener&>(*this));
    mark_busy();
    return access_.get();
}

Posted Connection::put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
                       Completion& completion) {
    return access() ? access_->put(from, local, to, completion) : Posted::retry;
}

Posted Connection::get(std::span<std::byte> to, const Registration& local, RemoteAddress from, Completion& completion) {
    return access() ? access_->get(to, local, from, completion) : Posted::retry;
}

Posted Connection::atomic(const Atomic& atomic, RemoteAddress word, Completion& completion) {
    return access() ? access_->atomic(atomic, word, completion) : Posted::retry;
}

Posted Connection::flush(Completion& completion) {
    return access_ ? access_->flush(completion) : Posted::done;
}

void Connection::send_frame(FrameKind kind, Header header, std::span<const std::byte> payload) {
    const Frame frame{contact_.secret, site_.self, kind == FrameKind::greeting ? 0 : sequence_++, kind, header};
    const std::size_t bytes = sizeof frame + payload.size();
    Operation& slot = site_.take_slot(site_.slots_for(bytes), *this, bytes);
    std::memcpy(slot.data, &frame, sizeof frame);
    std::copy(payload.begin(), payload.end(), slot.data + sizeof frame);
    waiting_.push_back(&slot);
    mark_busy();
    post_waiting();
}

void Connection::post_waiting() {
    while (!waiting_.empty() && stage_ != Stage::broken) {
        Operation& next = *waiting_.front();
        const int error =
            stage_ == Stage::greeting ? site_.port.send_confirmed(next, address_) : site_.port.send(next, address_);
        if (error == FI_EAGAIN)
            return;
        if (error != 0)
            return note_error(error);
        ++posted_;
        waiting_.erase(waiting_.begin());
    }
}

void Connection::on_done(Operation& operation, std::size_t /*bytes*/, int error, Recipient& /*recipient*/) {
    --posted_;
    release(operation);
    if (error != 0 && stage_ == Stage::greeting && ++failed_greetings_ < most_greetings)
        return send_frame(FrameKind::greeting, {}, {});
    if (error != 0)
        return note_error(error);
    if (stage_ == Stage::greeting)
        stage_ = Stage::open;
    on_movement();
}

void Connection::on_movement() {
    if (stage_ == Stage::open)
        stall_.reset();
}

void Connection::release(Operation& operation) {
    if (&operation == &loan_) {
        loan_registration_.reset();
        is_lending_ = false;
        return;
    }
    site_.give_back(site_.slots_for(operation.bytes), operation);
}

void Connection::mark_busy() {
    if (!std::exchange(is_busy_, true))
        site_.busy.push_back(this);
}

bool Connection::attend() {
    if (stage_ == Stage::seeking)
        seek();
    post_waiting();
    if (owes_farewell_ && stage_ == Stage::open) {
        owes_farewell_ = false;
        send_frame(FrameKind::farewell, {}, {});
    }
    if (awaits_farewell_until_ &&
        (std::exchange(has_heard_farewell_, false) || os::Clock::now() > *awaits_farewell_until_))
        awaits_farewell_until_.reset();
    const bool is_accessing = access_ && stage_ == Stage::open && access_->attend();
    return is_busy_ = stage_ < Stage::refused && (stage_ != Stage::open || posted_ > 0 || !waiting_.empty() ||
                                                  is_accessing || awaits_farewell_until_);
}

void Connection::await_farewell() {
    if (stage_ != Stage::open)
        return;
    awaits_farewell_until_ = os::Clock::now() + time_for_news;
    mark_busy();
}

void Connection::say_farewell() {
    owes_farewell_ = true;
    has_room();
    mark_busy();
}

void Connection::seek() {
    try {
        if (!site_.modex.fetch(peer_))
            return;
    } catch (const Error&) {
        // The registry may know of a death before the engine does.
        if (!settings().survives_failures())
            throw;
        return note_error(FI_EHOSTUNREACH);
    }
    if (const std::string* published = site_.modex.find(peer_, Site::component()))
        contact_ = wire::decode<Contact>(*published);
    if (contact_.provider != site_.port.provider()) {
        std::string cause = fmt::format("rank {} of job {:08x} does not use libfabric's provider {}", peer_.rank,
                                        peer_.job, site_.port.provider());
        if (site_.has_fallback)
            return refuse(std::move(cause));
        fail(ErrorClass::other,
             "{}; give every process the same TUTTI_TRANSPORTS and FI_PROVIDER, or leave it `auto` where only some "
             "hosts have the fabric",
             cause);
    }
    try {
        address_ = site_.port.insert(contact_.address);
    } catch (const Error& error) {
        if (!site_.has_fallback)
            throw;
        return refuse(error.what());
    }
    stage_ = Stage::greeting;
    send_frame(FrameKind::greeting, {}, {});
}

void Connection::note_error(int error) {
    if (stage_ >= Stage::broken)
        return;
    if (stage_ == Stage::greeting && site_.has_fallback)
        return refuse(fmt::format("there is no way {}: {}", describe(), Library::get()->describe_error(error)));
    stage_ = Stage::broken;
    error_ = error;
    stall_.reset();
    mark_busy();
}

/// Providers answer FI_EAGAIN alike for a peer that computes, one that has ended and one that is out of reach.
std::optional<std::string> Connection::review(os::Deadline now) {
    if (stage_ == Stage::seeking || stage_ >= Stage::refused)
        return {};
    if (!stall_)
        stall_ = Stall{now, first_question};
    const os::Clock::duration stalled = now - stall_->since;
    if (stalled < stall_->next_question)
        return {};
    const std::chrono::seconds patience(settings().link_timeout);
    stall_->next_question = stalled + std::min<os::Clock::duration>(stalled, patience);
    if (has_peer_ended()) {
        close();
    } else if (stage_ == Stage::broken && stalled >= (settings().survives_failures() ? patience : time_for_news)) {
        close();
        return fmt::format("lost the connection {}: {}", describe(), Library::get()->describe_error(error_));
    } else if (stalled >= patience && !std::exchange(stall_->is_reported, true)) {
        std::fputs(fmt::format("tutti: rank {}: nothing has moved {} for {} s; still trying\n  hint: that rank is "
                               "computing, or else out of reach; TUTTI_TRANSPORTS=shm,tcp avoids the fabric\n",
                               site_.self.rank, describe(), stalled / 1s)
                       .c_str(),
                   stderr);
    }
    return {};
}

bool Connection::has_peer_ended() {
    bool has_ended = false;
    site_.modex.forget(peer_.job);
    try {
        site_.modex.fetch(peer_, os::Clock::now() + first_question);
    } catch (const Error&) {
        has_ended = true;
    }
    site_.modex.forget(peer_.job);
    return has_ended;
}

void Connection::refuse(std::string cause) {
    close();
    stage_ = Stage::refused;
    refusal_ = std::move(cause);
}

void Connection::close() {
    stage_ = Stage::closed;
    for (Operation* operation : std::exchange(waiting_, {}))
        release(*operation);
    if (is_lending_)
        site_.port.cancel(loan_);
    // An address must outlive the sends to it.
    if (!has_any_posted() && address_ != FI_ADDR_NOTAVAIL)
        site_.port.remove(std::exchange(address_, FI_ADDR_NOTAVAIL));
}

void Connection::lose() {
    if (access_)
        access_->cancel_all();
    close();
}

std::string Connection::describe() const {
    return fmt::format("from {} to rank {}{} through libfabric ({} on {})", os::host_name(), peer_.rank,
                       contact_.host.empty() ? "" : " on " + contact_.host, site_.port.provider(), site_.port.device());
}

} // namespace tutti::transport::ofi
