#include "coll/exchange.hpp"

namespace tutti::coll {

Exchange::Exchange(Team& team, const Buffer& sent, int to, const Buffer& received, int from) : team_(team) {
    if (team.is_abandoned()) [[unlikely]]
        return;
    engine::MatchQueues* queues = nullptr;
    if (to != nobody) {
        queues = &team.queues(to);
        const engine::Payload payload(sent);
        if (!engine::try_send_at_once(*queues, team.tag(), payload, team.digest()))
            send_.emplace().start(*queues, team.tag(), payload, engine::SendMode::standard, team.digest());
    }
    if (from == nobody)
        return;
    if (from != to)
        queues = &team.queues(from);
    const engine::Payload payload(received);
    if (engine::Envelope envelope; !send_ && engine::try_receive_at_once(*queues, team.tag(), payload, envelope))
        team.verify(envelope, payload.size());
    else
        receive_.emplace().start(*queues, team.tag(), payload);
}

bool Exchange::settle() {
    if (receive_) {
        if (!receive_->is_done())
            return false;
        team_.verify(receive_->envelope(), receive_->capacity());
        receive_.reset();
        if (send_ && team_.is_abandoned())
            send_->cancel();
    }
    return !send_ || send_->is_done();
}

void Exchange::observe_unfinished() {
    if (receive_)
        receive_->observe(*this);
    else
        send_->observe(*this);
}

void Exchange::run() {
    if (settle())
        suspended.resume();
    else
        observe_unfinished();
}

void Batch::send(const Buffer& data, int to) {
    if (to == nobody || team_.is_abandoned())
        return;
    engine::MatchQueues& queues = team_.queues(to);
    if (engine::try_send_at_once(queues, team_.tag(), data, team_.digest()))
        return;
    auto& pending = *new Pending<engine::Send>;
    sends_.push_back(pending);
    pending.transfer.start(queues, team_.tag(), data, engine::SendMode::standard, team_.digest());
}

void Batch::receive(const Buffer& data, int from) {
    if (from == nobody || team_.is_abandoned())
        return;
    auto& pending = *new Pending<engine::Receive>;
    receives_.push_back(pending);
    pending.transfer.start(team_.queues(from), team_.tag(), data);
}

engine::Task Batch::finish() {
    while (auto* pending = receives_.front()) {
        engine::Receive& receive = pending->transfer;
        if (team_.is_abandoned())
            receive.cancel();
        co_await receive;
        if (!receive.is_cancelled() || team_.group().context().is_revoked())
            team_.verify(receive.envelope(), receive.capacity());
        receives_.erase(*pending);
        delete pending;
    }
    while (auto* pending = sends_.front()) {
        engine::Send& send = pending->transfer;
        if (team_.is_abandoned())
            send.cancel();
        co_await send;
        sends_.erase(*pending);
        delete pending;
    }
}

} // namespace tutti::coll
