#include "profiler/analysis/sequencer.hpp"

namespace tutti::profiler {
namespace {

constexpr std::uint64_t bucket_count = 32;

Sequencer::Bucket& bucket_of(Sequencer::Peer& peer, std::uint64_t context, int tag) {
    const auto hash = static_cast<std::uint8_t>((context + static_cast<std::uint64_t>(tag)) % bucket_count);
    for (Sequencer::Bucket& bucket : peer.buckets)
        if (bucket.hash == hash)
            return bucket;
    return peer.buckets.emplace_back(Sequencer::Bucket{hash});
}

Channel channel_of(ProcessName starter, ProcessName waiter, const Sequencer::Bucket& bucket, Lateness kind) {
    return {waiter, (starter.bits() * bucket_count + bucket.hash) * 2 + static_cast<std::uint64_t>(kind)};
}

std::uint64_t series_id(std::uint64_t context, int series) {
    return series == 0 ? context : mix(context, static_cast<std::uint64_t>(series));
}

} // namespace

inline void Sequencer::offer(const Channel& channel, std::uint32_t number, Nanoseconds since, const Starter& self) {
    if (const std::uint8_t level = Sampling::level_between(since, self.moment); sample.sampling.keeps(channel, level))
        sample.starts.push_back({channel, number, level, self.moment, self});
}

Need Sequencer::send(Peer& to, std::uint64_t context, int tag, const Starter& self) {
    Bucket& bucket = bucket_of(to, context, tag);
    const std::uint32_t number = bucket.sends++;
    offer(channel_of(self.process, to.name, bucket, Lateness::sender), number,
          std::exchange(bucket.last_send, self.moment), self);
    return {channel_of(to.name, self.process, bucket, Lateness::receiver), number, number, Lateness::receiver,
            self.work};
}

Need Sequencer::receive(Peer& from, std::uint64_t context, int tag, const Starter& self) {
    Bucket& bucket = bucket_of(from, context, tag);
    const std::uint32_t number = bucket.receives++;
    offer(channel_of(self.process, from.name, bucket, Lateness::receiver), number,
          std::exchange(bucket.last_receive, self.moment), self);
    return {channel_of(from.name, self.process, bucket, Lateness::sender), number, number, Lateness::sender, self.work};
}

Need Sequencer::arrive(std::uint64_t context, int series, bool holds_all, Starter self) {
    const Channel channel{.id = series_id(context, series)};
    const auto [entry, is_new] = series_.try_emplace(channel.id);
    Series& order = entry->second;
    if (is_new)
        order.moment = last_free_;
    const std::uint32_t number = order.calls++;
    const Nanoseconds earlier = std::exchange(order.recent_moments[number % order.recent_moments.size()], self.moment);
    const Nanoseconds all_work = std::exchange(self.work, std::max<Nanoseconds>(self.work - order.work, 0));
    offer(channel, number, holds_all ? order.moment : std::max(order.moment, earlier), self);
    if (holds_all)
        std::tie(order.moment, order.work) = std::pair(self.moment, all_work);
    return {channel, number, number, Lateness::arrival, self.work};
}

void Sequencer::forget(std::uint64_t context, int series, Nanoseconds moment) {
    series_.erase(series_id(context, series));
    last_free_ = moment;
}

} // namespace tutti::profiler
