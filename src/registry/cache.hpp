#pragma once

#include "registry/message_stream.hpp"
#include "registry/operation.hpp"

#include <deque>
#include <functional>
#include <map>

namespace tutti::registry {

/// The keys whose values are written once: a rank's contact data, and the hosts of a job that spans nodes.
inline constexpr const char* contact_key = "tutti.modex";
inline constexpr const char* hosts_key = "tutti.hosts";

/// Stands between some clients and the replica, and answers their waits for the values that are written once. However
/// many wait for one, it asks once. Such a value never goes stale, so nothing has to be taken back, and every other
/// command sees the replica itself. It does no input or output of its own.
class Cache {
public:
    using Answer = std::function<void(std::uint64_t client, const Message&)>;
    using Ask = std::function<void(const Message&)>;

    Cache(Answer answer, Ask ask, std::size_t most_values = 8192)
        : answer_(std::move(answer)), ask_(std::move(ask)), most_values_(most_values) {}

    /// False if the request must go on to the replica.
    bool try_serve(std::uint64_t client, const Message& request);
    /// Takes an answer to something that it has asked.
    void hear(const Message& answer);
    void forget(JobId job);

private:
    struct Waiter {
        std::uint64_t client = 0;
        std::uint64_t ticket = 0;
    };

    void keep(const Key& key, const std::string& event);

    Answer answer_;
    Ask ask_;
    std::size_t most_values_;
    /// Each value as the encoded Event that delivers it, and their keys, oldest first.
    std::map<Key, std::string> events_;
    std::deque<Key> ages_;
    std::map<Key, std::vector<Waiter>> waiters_;
    std::map<std::uint64_t, Key> questions_;
    std::uint64_t last_ticket_ = 0;
};

} // namespace tutti::registry
