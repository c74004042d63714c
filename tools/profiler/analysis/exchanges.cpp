#include "profiler/analysis/exchanges.hpp"

#include <algorithm>

namespace tutti::profiler {
namespace {

constexpr Count small_message = kib;
/// Past this, a request may displace one that is still active.
constexpr std::size_t most_requests = 1 << 16;

} // namespace

void Exchanges::follow(const Call& call, std::span<const Act> acts) {
    tally_ = {.is_long = call.usage && (call.span.end - call.waits_from >= shortest_delay || probe_)};
    for (const Act& act : acts) {
        switch (act.deed) {
        case Deed::sent:
            send(call, act);
            break;
        case Deed::received:
            receive(call, act);
            break;
        case Deed::probed:
            if (call.span.end - call.waits_from >= shortest_delay)
                probe_ = {call.span.site, call.waits_from, call.span.end};
            break;
        case Deed::put:
            count_message(call, partner(act.peer).figures->out, act.bytes);
            break;
        case Deed::got:
            count_message(call, partner(act.peer).figures->in, act.bytes);
            break;
        case Deed::posted:
            open_request(call, act, std::nullopt);
            break;
        case Deed::completed:
            complete(call, act);
            break;
        case Deed::cancelled:
            close_request(act.request);
            break;
        case Deed::met:
        case Deed::joined:
            take_part(call, act);
            break;
        case Deed::freed:
            sequencer_.forget(act.context, act.tag, call.span.end);
            break;
        default:
            break;
        }
    }
    conclude(call, acts);
}

void Exchanges::send(const Call& call, const Act& act) {
    Partner& to = partner(act.peer);
    count_message(call, to.figures->out, act.bytes);
    const Nanoseconds before = std::exchange(to.work_at_send, call.work);
    const bool is_in_burst =
        std::exchange(to.receives_at_send, receives_) == receives_ && call.work - before < shortest_delay;
    tally_.in_bursts += is_in_burst && act.bytes <= small_message;
    ++sends_;
    if (call.usage)
        ++call.usage->sends;
    const Starter self{self_, call.span.site, call.span.begin, call.work - std::max(before, work_at_collective_)};
    need(call, act, sequencer_.send(*to.peer, act.context, act.tag, self));
}

void Exchanges::receive(const Call& call, const Act& act) {
    Partner& from = partner(act.peer);
    const bool is_in_burst = std::exchange(from.sends_at_receive, sends_) == sends_ &&
                             (tally_.has_received || call.work - from.work_at_receive < shortest_delay);
    tally_.in_bursts += is_in_burst && act.bytes <= small_message;
    tally_.has_received = true;
    ++receives_;
    if (call.usage)
        ++call.usage->receives;

    const Request* request = close_request(act.request);
    Starter self = request ? request->start : Starter{self_, call.span.site, call.span.begin, call.work};
    const Nanoseconds before = std::exchange(from.work_at_post, self.work);
    self.work -= std::min(self.work, std::max(before, request ? request->work_at_collective : work_at_collective_));
    Need need = sequencer_.receive(*from.peer, act.context, act.tag, self);
    need.work = call.work - std::max(from.work_at_receive, work_at_collective_);
    add_need(need);
}

void Exchanges::take_part(const Call& call, const Act& act) {
    const bool holds_all = act.deed == Deed::met;
    ++sends_;
    ++receives_;
    need(call, act,
         sequencer_.arrive(act.context, act.tag, holds_all, {self_, call.span.site, call.span.begin, call.work}));
    if (holds_all && act.request == 0)
        work_at_collective_ = call.work;
}

void Exchanges::complete(const Call& call, const Act& act) {
    const Request* request = close_request(act.request);
    if (!request || !request->need)
        return;
    add_need(*request->need);
    if (call.usage)
        call.usage->completed_bytes += request->bytes;
}

void Exchanges::need(const Call& call, const Act& act, const Need& need) {
    if (act.request == 0)
        add_need(need);
    else
        open_request(call, act, need);
}

void Exchanges::add_need(const Need& need) {
    // A call may complete thousands of messages, which mostly follow each other on a few channels.
    constexpr std::size_t most_examined = 64;
    if (!tally_.is_long)
        return;
    for (Need& other : std::span(needs_).last(std::min(needs_.size(), most_examined))) {
        if (other.channel == need.channel && other.last + 1 == need.first) {
            other.last = need.last;
            return;
        }
    }
    needs_.push_back(need);
}

void Exchanges::conclude(const Call& call, std::span<const Act> acts) {
    Span waiting{call.span.site, call.waits_from, call.span.end};
    if (tally_.has_received) {
        for (const Act& act : acts)
            if (act.deed == Deed::received)
                partner(act.peer).work_at_receive = call.work;
        if (probe_)
            waiting = *std::exchange(probe_, std::nullopt);
    }
    if (!call.usage)
        return;
    call.usage->in_bursts += tally_.in_bursts;
    // A longer call has waited for the burst to begin.
    call.usage->burst_time += std::min(call.span.length(), tally_.in_bursts * shortest_delay);
    if (tally_.work_at_request >= 0 && 10 * (call.work - tally_.work_at_request) < waiting.length())
        call.usage->unoverlapped += waiting.length();

    // The second message to a peer follows no work, but the call has come after as much as the first.
    Nanoseconds work = 0;
    for (const Need& need : needs_)
        work = std::max(work, need.work);
    for (Need& need : needs_) {
        need.work = need.kind == Lateness::arrival ? need.work : work;
        if (const Wait wait{need, waiting.site, waiting.begin, waiting.end, thread_};
            sequencer_.sample.sampling.keeps(wait))
            sequencer_.sample.waits.push_back(wait);
    }
    needs_.clear();
}

Exchanges::Partner& Exchanges::partner(ProcessName name) {
    Partner*& recent = recent_partners_[static_cast<std::size_t>(name.rank) % recent_partners_.size()];
    if (recent && recent->peer->name == name)
        return *recent;
    recent = &partners_[name.bits()];
    if (!recent->peer)
        *recent = {&sequencer_.peer(name), &figures_.peers[name]};
    return *recent;
}

void Exchanges::count_message(const Call& call, Flow& flow, Count bytes) {
    if (!call.usage)
        return;
    flow.add({1, bytes});
    figures_.sizes[std::bit_width(static_cast<std::uint64_t>(bytes))].add({1, bytes});
}

void Exchanges::open_request(const Call& call, const Act& act, const std::optional<Need>& need) {
    const auto slot = [&]() -> Request& { return requests_[act.request & (requests_.size() - 1)]; };
    while (slot().number != 0 && slot().number != act.request && requests_.size() < most_requests)
        for (const Request& other : std::exchange(requests_, std::vector<Request>(2 * requests_.size())))
            if (other.number != 0)
                requests_[other.number & (requests_.size() - 1)] = other;
    slot() = {act.request, need, act.bytes, {self_, call.span.site, call.span.begin, call.work}, work_at_collective_};
}

const Exchanges::Request* Exchanges::close_request(std::uint32_t number) {
    Request& request = requests_[number & (requests_.size() - 1)];
    if (number == 0 || request.number != number)
        return nullptr;
    request.number = 0;
    tally_.work_at_request = std::max(tally_.work_at_request, request.start.work);
    return &request;
}

} // namespace tutti::profiler
