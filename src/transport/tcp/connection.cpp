#include "transport/tcp/connection.hpp"

#include "base/numbers.hpp"
#include "base/settings.hpp"
#include "base/wire.hpp"
#include "runtime/process_table.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace tutti::transport::tcp {
namespace {

using namespace std::chrono_literals;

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

Posted Connection::send(Header header, std::span<const std::byte> payload, Haste haste) {
    if (!has_room())
        return Posted::retry;
    stream_->send(header, payload, haste);
    sent_since_progress_ += sizeof(Frame) + payload.size();
    if (haste == Haste::may_wait || !stream_->has_room())
        mark_busy();
    return Posted::done;
}

Posted Connection::lend(Header header, std::span<const std::byte> payload) {
    if (!has_room())
        return Posted::retry;
    stream_->lend(header, payload);
    if (!stream_->has_room())
        mark_busy();
    return Posted::done;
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
    const auto contact = wire::decode<os::Contact>(*published);
    dialling_ = std::make_unique<Dialling>(Dialling{{site_.poller.sockets(), static_cast<Watcher*>(this), contact,
                                                     places_to_try(contact, site_.contact, site_.interfaces),
                                                     greeting(stream_ ? epoch_ + 1 : 0), attempt_timeout}});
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
    dialling_->dialler.dial_further();
    if (dialling_->dialler.has_run_out())
        redial_or_give_up();
}

void Connection::redial_or_give_up() {
    constexpr int most_redials = 8;
    bool was_reset = false;
    // Whether nobody listens there any more, or someone else does.
    bool was_refused = dialling_->is_forgotten;
    std::string failures;
    for (const os::Dialler::Failure& failure : dialling_->dialler.failures()) {
        was_reset |= failure.error == ECONNRESET || failure.error == EPIPE;
        was_refused |= failure.error == ECONNREFUSED || failure.error == EPROTO;
        failures += fmt::format("\n  {}: {}", failure.place(), failure.cause());
    }
    if (!stream_)
        fail(ErrorClass::other,
             "cannot connect {}{}\n  hint: TUTTI_INTERFACES chooses the network, and TUTTI_PORTS the ports that a "
             "firewall lets through",
             describe(), failures.empty() ? "\n  it has no address that another host can reach" : failures);
    // Either the cause of the first reset is still there, or the peer has ended with the call unanswered.
    if (was_reset && ++dialling_->redials <= most_redials)
        return dialling_->dialler.start_over();
    if (!was_refused)
        fail(ErrorClass::proc_aborted, "lost the connection {}: it was reset, and cannot be made again{}", describe(),
             failures);
    give_up_resuming();
}

std::string Connection::greeting(std::uint64_t epoch, Verdict verdict) const {
    return wire::encode(Greeting{site_.self, verdict, epoch, stream_ ? stream_->bytes_received() : 0});
}

/// If both dial at once, the call of the one with the lower name stands.
void Connection::answer(os::Handshake& caller, const Greeting& theirs) {
    if (stage_ == Stage::lost)
        return;
    // A process of another job may have forgotten this one since the reset.
    if (theirs.epoch == 0 && stream_ && stage_ != Stage::connected && peer_.job != site_.self.job)
        give_up_resuming();
    forget_ended_stream();
    const bool outranks = !dialling_ || stage_ != Stage::dialling || peer_ < site_.self;
    Verdict verdict = Verdict::needless;
    if (theirs.epoch > 0 && (!stream_ || stream_->has_ended() || stream_->has_stopped_sending()))
        verdict = Verdict::forgotten;
    else if (stream_ && stream_->has_stopped_sending())
        verdict = Verdict::too_early;
    else if (stream_ ? theirs.epoch > epoch_ + (outranks ? 0 : 1) : outranks)
        verdict = Verdict::welcome;
    if (caller.greet(site_.contact.answer, greeting(theirs.epoch, verdict)) && verdict == Verdict::welcome)
        connect(caller.take_socket(), theirs);
}

void Connection::on_ready(Recipient& /*recipient*/) {
    std::optional<os::Dialler::Answer> answer = dialling_ ? dialling_->dialler.hear() : std::nullopt;
    if (!answer)
        return;
    const auto theirs = wire::decode<Greeting>(answer->body);
    if (theirs.verdict == Verdict::welcome)
        connect(std::move(answer->socket), theirs);
    else if (theirs.verdict == Verdict::too_early)
        dialling_->dialler.start_over();
    else if (theirs.verdict == Verdict::forgotten)
        dialling_->is_forgotten = true;
    else // The peer's own call is on its way, or it has welcomed another of these attempts.
        stage_ = Stage::awaiting_call;
}

/// A peer that ends with bytes unread resets too. Only a call can tell that from a reset by the network.
void Connection::on_reset() {
    stage_ = Stage::dialling;
    dialling_.reset();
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
        stream_.emplace(site_.poller, site_.streams, static_cast<Stream::Owner&>(*this), std::move(socket), peer_);
    }
    settle();
}

void Connection::settle() {
    stage_ = Stage::connected;
    dialling_.reset();
    mark_busy();
}

/// Only a side that is dialling has its peer's contact data.
std::string Connection::describe() const {
    const auto known = dialling_ ? std::nullopt : site_.job.processes().find(peer_);
    const std::string host = dialling_ ? dialling_->dialler.listener().host : known ? known->host : "";
    return fmt::format("from {} to rank {}{}", site_.contact.host, peer_.rank, host.empty() ? "" : " on " + host);
}

} // namespace tutti::transport::tcp
