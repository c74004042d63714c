#pragma once

#include "profiler/analysis/delays.hpp"

#include <memory>
#include <unordered_map>

namespace tutti::profiler {

/// Messages with the same channel are received in the order in which they were sent.
struct MessageKey {
    std::uint64_t context = 0;
    int from = 0;
    int to = 0;
    int tag = 0;

    bool operator==(const MessageKey&) const = default;
};

/// A call that has taken long enough to have waited. It waited for the last of its messages.
struct LongCall {
    SiteId site = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
    int unmatched = 0;
    Nanoseconds waited = 0;
    Delay worst;
};

/// A send or a receive.
struct MessageEnd {
    bool is_send = false;
    /// When a send began, or a receive ended.
    Nanoseconds moment = 0;
    /// The thread's work since the last message between the two, or since its last collective if that is later.
    Nanoseconds work = 0;
    SiteId site = 0;
    /// Set for a receive that may have waited.
    std::shared_ptr<LongCall> call;
};

/// Pairs sends with receives, whichever comes first, and finds the receives that waited for their sends.
class LateSenders {
public:
    void add(const MessageKey& channel, MessageEnd end);
    const DelayTable& delays() const { return delays_; }
    /// How many sends and receives were given up on, to bound the memory.
    Count abandoned() const { return abandoned_; }

private:
    /// All sends or all receives.
    struct Queue {
        std::vector<MessageEnd> ends;
        std::size_t front = 0;

        bool empty() const { return ends.empty(); }
        void pop();
    };

    struct Hash {
        std::size_t operator()(const MessageKey& key) const noexcept {
            return ((key.context * 1000003 + key.from) * 1000003 + key.to) * 1000003 + key.tag;
        }
    };

    void match(const MessageKey& channel, const MessageEnd& send, const MessageEnd& receive);
    void keep_within_bounds();

    std::unordered_map<MessageKey, Queue, Hash> queues_;
    std::size_t channel_limit_ = 0;
    Count pending_ = 0;
    Count abandoned_ = 0;
    DelayTable delays_;
};

} // namespace tutti::profiler
