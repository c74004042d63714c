#include "transport/ofi/intake.hpp"

namespace tutti::transport::ofi {
namespace {

/// The provider holds, or holds off, what finds no slot.
constexpr std::size_t slots_posted = Port::completions_per_poll;

Frame frame_of(std::span<const std::byte> message) {
    return Packet{{}, message.first(sizeof(Frame))}.body<Frame>();
}

} // namespace

Intake::Intake(Port& port, const Secret& secret, Listener& listener)
    : port_(port), secret_(secret), listener_(listener), slots_(port, largest_frame, slots_posted) {
    for (std::size_t slot = 0; slot < slots_posted; ++slot)
        post(slots_.take(*this, largest_frame));
}

void Intake::post(Operation& receive) {
    if (!port_.receive(receive))
        unposted_.push_back(&receive);
}

void Intake::post_waiting() {
    std::erase_if(unposted_, [this](Operation* receive) { return port_.receive(*receive); });
}

void Intake::abandon(ProcessName sender) {
    senders_.try_emplace(sender, *this, sender).first->second.abandon();
}

void Intake::forget(ProcessName sender) {
    abandon(sender);
    if (!senders_.at(sender).has_landing())
        senders_.erase(sender);
}

std::vector<ProcessName> Intake::senders() const {
    std::vector<ProcessName> names;
    names.reserve(senders_.size());
    for (const auto& [name, sender] : senders_)
        names.push_back(name);
    return names;
}

/// A failed receive names no sender. It was a stranger's message, or else its sender gets an error too.
void Intake::on_done(Operation& slot, std::size_t bytes, int error, Recipient& recipient) {
    if (error == 0 && bytes >= sizeof(Frame)) {
        const std::span message(slot.data, bytes);
        if (const Frame frame = frame_of(message); frame.secret.matches(secret_))
            senders_.try_emplace(frame.from, *this, frame.from).first->second.take(frame, message, recipient);
    }
    post(slot);
}

void Intake::Sender::take(const Frame& frame, std::span<const std::byte> message, Recipient& recipient) {
    if (is_abandoned_ || frame.kind == FrameKind::greeting)
        return;
    if (landing_ || frame.sequence != next_) {
        early_.try_emplace(frame.sequence, message.begin(), message.end());
        return;
    }
    act_on(message, recipient);
    catch_up(recipient);
}

void Intake::Sender::catch_up(Recipient& recipient) {
    while (!landing_ && early_.contains(next_))
        act_on(early_.extract(next_).mapped(), recipient);
}

void Intake::Sender::act_on(std::span<const std::byte> message, Recipient& recipient) {
    ++next_;
    const Frame frame = frame_of(message);
    const Packet packet{frame.header, message.subspan(sizeof frame)};
    if (frame.kind == FrameKind::packet)
        recipient.deliver(name_, packet);
    else if (frame.kind == FrameKind::loan)
        await_loan(frame.header, packet.body<Loan>(), recipient);
    else if (frame.kind == FrameKind::farewell)
        intake_.listener_.on_farewell(name_);
}

void Intake::Sender::await_loan(Header header, const Loan& loan, Recipient& recipient) {
    if (loan.bytes > largest_loan)
        fail(ErrorClass::intern, "rank {} sent a packet of {} bytes", name_.rank, loan.bytes);
    landing_ = std::make_unique<Landing>();
    std::byte* place = recipient.landing_place(header, loan.bytes);
    const auto on_gpu = place ? intake_.port_.register_if_on_gpu(place, loan.bytes) : std::nullopt;
    if (!place || (on_gpu && !*on_gpu)) {
        landing_->shelter.resize(loan.bytes);
        place = landing_->shelter.data();
    }
    landing_->header = header;
    landing_->registration =
        on_gpu && *on_gpu ? *on_gpu : intake_.port_.register_if_required(place, loan.bytes, FI_RECV);
    landing_->receive = {{}, this, place, loan.bytes, landing_->registration.get(), loan.tag};
    intake_.post(landing_->receive);
}

void Intake::Sender::on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) {
    const std::unique_ptr<Landing> landed = std::move(landing_);
    if (is_abandoned_)
        return;
    if (error != 0 || bytes != operation.bytes) {
        abandon();
        return intake_.listener_.on_broken(name_, error != 0 ? error : FI_ETRUNC);
    }
    recipient.deliver(name_, {landed->header, {operation.data, bytes}});
    catch_up(recipient);
}

void Intake::Sender::abandon() {
    early_.clear();
    if (std::exchange(is_abandoned_, true) || !landing_)
        return;
    if (std::erase(intake_.unposted_, &landing_->receive) == 0)
        intake_.port_.cancel(landing_->receive);
}

} // namespace tutti::transport::ofi
