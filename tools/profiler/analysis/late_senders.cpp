#include "profiler/analysis/late_senders.hpp"

namespace tutti::profiler {
namespace {

constexpr Count most_pending_ends = 1 << 20;

} // namespace

void LateSenders::Queue::pop() {
    if (2 * ++front >= ends.size())
        ends.erase(ends.begin(), ends.begin() + static_cast<Count>(std::exchange(front, 0)));
}

void LateSenders::add(const MessageKey& channel, MessageEnd end) {
    keep_within_bounds();
    Queue& queue = queues_[channel];
    while (!queue.empty() && queue.ends[queue.front].is_send != end.is_send) {
        const MessageEnd& send = end.is_send ? end : queue.ends[queue.front];
        const MessageEnd& receive = end.is_send ? queue.ends[queue.front] : end;
        // A receive that ended before the send began had another, which has been abandoned.
        const bool is_pair = send.moment <= receive.moment + millisecond;
        if (is_pair)
            match(channel, send, receive);
        if (is_pair || end.is_send) {
            queue.pop();
            --pending_;
        }
        if (is_pair || !end.is_send)
            return;
    }
    queue.ends.push_back(std::move(end));
    ++pending_;
}

void LateSenders::match(const MessageKey& channel, const MessageEnd& send, const MessageEnd& receive) {
    if (!receive.call)
        return;
    LongCall& call = *receive.call;
    const Nanoseconds waited = std::min(send.moment, call.end) - call.begin;
    call.waited = std::max(call.waited, waited);
    if (const Nanoseconds caused = std::min(waited, excess_work(send.work, receive.work)); caused > call.worst.caused)
        call.worst = {channel.to, channel.from, send.site, waited, caused};
    if (--call.unmatched > 0 || call.waited < shortest_delay)
        return;
    delays_.add_wait(call.site, call.waited);
    if (call.worst.caused >= shortest_delay && call.worst.culprit != call.worst.victim)
        delays_.blame(call.site, call.worst, 1);
}

/// Empty queues stay for a while, since most channels are used again.
void LateSenders::keep_within_bounds() {
    if (pending_ > most_pending_ends) {
        abandoned_ += std::exchange(pending_, 0);
        queues_.clear();
    }
    if (queues_.size() > channel_limit_) {
        std::erase_if(queues_, [](const auto& entry) { return entry.second.empty(); });
        channel_limit_ = 2 * queues_.size() + 16 * kib;
    }
}

} // namespace tutti::profiler
