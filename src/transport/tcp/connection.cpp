#include "transport/tcp/connection.hpp"

#include "base/numbers.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace tutti::transport::tcp {
namespace {

using namespace std::chrono_literals;

/// An address that stays silent does not hold up the next for longer than this.
constexpr auto attempt_spacing = 250ms;
/// Long enough for two lost SYN packets.
constexpr auto attempt_timeout = 5s;
/// Far longer than the news of a death takes.
constexpr auto patience_for_verdict = 20s;
/// A process that only sends must still hear, now and then, that its receiver is congested.
constexpr std::size_t most_between_progress = 4 * mib;

} // namespace

bool Connection::has_room() {
    forget_ended_stream();
    if (stage_ == Stage::unused) {
        stage_ = Stage::dialling;
        mark_busy();
    }
    if (sent_since_progress_ > most_between_progress) {
        mark_busy();
        return false;
    }
    return stream_ && stream_->has_room() && !stream_->has_stopped_sending();
}

void Connection::send(Header header, std::span<const std::byte> payload, Haste haste) {
    stream_->send(header, payload, haste);
    sent_since_progress_ += sizeof(Frame) + payload.size();
    if (haste == Haste::may_wait || !stream_->has_room())
        mark_busy();
}

void Connection::lend(Header header, std::span<const std::byte> payload) {
    stream_->lend(header, payload);
    if (!stream_->has_room())
        mark_busy();
}

void Connection::mark_busy() {
    if (!std::exchange(is_busy_, true))
        site_.busy.push_back(this);
}

/// Within a job a stream ends only with its peer, so there is nobody to dial again.
void Connection::forget_ended_stream() {
    if (peer_.job == site_.self.job || !stream_ || !stream_->has_ended())
        return;
    stream_.reset();
    dialling_.reset();
    epoch_ = 0;
    stage_ = Stage::unused;
}

bool Connection::hang_up() {
    forget_ended_stream();
    if (stream_ && stream_->has_room())
        stream_->stop_sending();
    return (stage_ == Stage::unused || stage_ == Stage::lost) && !is_busy_;
}

void Connection::lose(Recipient& recipient) {
    while (stream_ && stream_->receive(recipient)) {
    }
    stream_.reset();
    dialling_.reset();
    stage_ = Stage::lost;
}

bool Connection::attend() {
    is_busy_ = false;
    if (std::exchange(is_dialling_stale_, false))
        dialling_.reset();
    if (stage_ == Stage::dialling || stage_ == Stage::unreachable) {
        dial_or_await_verdict();
        mark_busy();
    }
    if (stage_ != Stage::connected)
        return false;
    const bool was_paused = std::exchange(sent_since_progress_, 0) > most_between_progress;
    const bool moved = stream_->flush();
    if (!stream_->has_room())
        mark_busy();
    return moved || was_paused;
}

void Connection::dial_or_await_verdict() {
    if (stage_ == Stage::unreachable) {
        if (os::Clock::now() >= report_at_)
            std::rethrow_exception(failure_);
        return;
    }
    try {
        dial_further();
    } catch (const Error&) {
        if (!settings().survives_failures())
            throw;
        stage_ = Stage::unreachable;
        failure_ = std::current_exception();
        report_at_ = os::Clock::now() + patience_for_verdict;
    }
}

bool Connection::begin_dialling() try {
    if (!site_.modex.fetch(peer_))
        return false;
    const std::string* published = site_.modex.find(peer_, Site::component());
    if (!published)
        fail(ErrorClass::other,
             "rank {} of job {:08x} does not listen on TCP; give every process the same TUTTI_TRANSPORTS", peer_.rank,
             peer_.job);
    dialling_ = std::make_unique<Dialling>(Dialling{wire::decode<Contact>(*published)});
    dialling_->untried = places_to_try(dialling_->contact, site_.contact, site_.interfaces);
    return true;
} catch (const Error&) {
    // The registry forgets a process that has ended.
    if (!stream_)
        throw;
    give_up_resuming();
    return false;
}

void Connection::dial_further() {
    if (!dialling_ && !begin_dialling())
        return;
    auto& [contact, untried, attempts, next_attempt, failures, was_refused, redials] = *dialling_;
    attempts.remove_if([](const Handshake& attempt) { return attempt.is_closed(); });
    while (!untried.empty() && (attempts.empty() || os::Clock::now() >= next_attempt)) {
        const Listening target = untried.front();
        untried.erase(untried.begin());
        const std::string place = fmt::format("{} port {}", target.address.text(), target.port);
        if (os::Descriptor socket = os::dial(target.address, target.port, attempt_timeout)) {
            attempts.emplace_back(site_.poller, static_cast<Handshake::Owner&>(*this), std::move(socket),
                                  greeting(contact.knock, stream_ ? epoch_ + 1 : 0), place);
            next_attempt = os::Clock::now() + attempt_spacing;
        } else {
            was_refused |= errno == ECONNREFUSED;
            failures += fmt::format("\n  {}: {}", place, std::generic_category().message(errno));
        }
    }
    if (attempts.empty() && stream_ && was_refused)
        return give_up_resuming();
    if (attempts.empty() && stream_)
        fail(ErrorClass::proc_aborted, "lost the connection {}: it was reset, and cannot be made again{}", describe(),
             failures);
    if (attempts.empty())
        fail(ErrorClass::other,
             "cannot connect {}{}\n  hint: TUTTI_INTERFACES chooses the network, and TUTTI_PORTS the ports that a "
             "firewall lets through",
             describe(), failures.empty() ? "\n  it has no address that another host can reach" : failures);
}

Greeting Connection::greeting(const Secret& secret, std::uint64_t epoch, Verdict verdict) const {
    return {secret, site_.self, verdict, epoch, stream_ ? stream_->bytes_received() : 0};
}

/// If both dial at once, the call of the one with the lower name stands.
void Connection::answer(Handshake& caller, const Greeting& theirs) {
    if (stage_ == Stage::lost)
        return;
    // A process of another job may have forgotten this one since the reset.
    if (theirs.epoch == 0 && stream_ && stage_ != Stage::connected && peer_.job != site_.self.job)
        give_up_resuming();
    forget_ended_stream();
    const bool outranks = !dialling_ || is_dialling_stale_ || stage_ != Stage::dialling || peer_ < site_.self;
    Verdict verdict = Verdict::needless;
    if (theirs.epoch > 0 && (!stream_ || stream_->has_ended() || stream_->has_stopped_sending()))
        verdict = Verdict::forgotten;
    else if (stream_ && stream_->has_stopped_sending())
        verdict = Verdict::too_early;
    else if (stream_ ? theirs.epoch > epoch_ + (outranks ? 0 : 1) : outranks)
        verdict = Verdict::welcome;
    if (caller.send(greeting(site_.contact.answer, theirs.epoch, verdict)) && verdict == Verdict::welcome)
        connect(caller.take_socket(), theirs);
}

void Connection::on_greeting(Handshake& attempt, const Greeting& greeting) {
    if (!greeting.secret.matches(dialling_->contact.answer) || greeting.from != peer_) {
        dialling_->failures += fmt::format("\n  {}: another program answered", attempt.place());
        dialling_->was_refused = true;
    } else if (greeting.verdict == Verdict::welcome) {
        connect(attempt.take_socket(), greeting);
    } else if (greeting.verdict == Verdict::too_early) {
        dialling_->untried = places_to_try(dialling_->contact, site_.contact, site_.interfaces);
    } else if (greeting.verdict == Verdict::forgotten) {
        dialling_->was_refused = true;
    } else {
        // The peer's own call is on its way, or it has welcomed another of these attempts.
        stage_ = Stage::awaiting_call;
    }
}

void Connection::on_failure(Handshake& attempt, int error) {
    constexpr int most_redials = 8;
    dialling_->failures += fmt::format("\n  {}: {}", attempt.place(), std::generic_category().message(error));
    dialling_->was_refused |= error == ECONNREFUSED;
    // Either the cause of the first reset is still there, or the peer has ended with the call unanswered.
    if (stream_ && (error == ECONNRESET || error == EPIPE) && ++dialling_->redials <= most_redials)
        dialling_->untried = places_to_try(dialling_->contact, site_.contact, site_.interfaces);
}

/// A peer that ends with bytes unread resets too. Only a call can tell that from a reset by the network.
void Connection::on_reset() {
    stage_ = Stage::dialling;
    is_dialling_stale_ = true;
    mark_busy();
}

void Connection::give_up_resuming() {
    stream_->end();
    settle();
}

void Connection::connect(os::Descriptor socket, const Greeting& theirs) {
    epoch_ = theirs.epoch;
    if (stream_) {
        stream_->drop_socket();
        stream_->resume(std::move(socket), theirs.received);
    } else {
        stream_.emplace(site_.poller, site_.streams, static_cast<Stream::Owner&>(*this), std::move(socket), peer_,
                        describe());
    }
    settle();
}

void Connection::settle() {
    stage_ = Stage::connected;
    if (dialling_)
        for (Handshake& attempt : dialling_->attempts)
            attempt.close();
    is_dialling_stale_ = true;
    mark_busy();
}

std::string Connection::describe() const {
    return fmt::format("from {} to rank {}{}", site_.contact.host, peer_.rank,
                       dialling_ ? " on " + dialling_->contact.host : "");
}

} // namespace tutti::transport::tcp
