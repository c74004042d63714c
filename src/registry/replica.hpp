#pragma once

#include "registry/message_stream.hpp"
#include "registry/operation.hpp"

#include <functional>
#include <map>
#include <set>

namespace tutti::registry {

/// A connection to the replica, and the process at its other end.
struct Client {
    std::uint64_t id = 0;
    ProcessName process;
};

/// The registry's contents, which the launcher hosts. It does no input or output of its own.
class Replica {
public:
    using Deliver = std::function<void(std::uint64_t client, const Message&)>;

    /// `deliver` gets each watch's events, once the command that caused them has succeeded.
    explicit Replica(Deliver deliver, Limits limits = {}) : deliver_(std::move(deliver)), limits_(limits) {}

    /// Only a live job and its live processes can own values or be waited for.
    void add_job(JobId job, int size) { jobs_[job] = {size, {}}; }
    /// Cleans up after a process or, given `any_rank`, after a job, for good.
    void end(ProcessName owner);
    void drop_client(std::uint64_t client);

    /// Returns what each operation found. Throws, having changed and delivered nothing, if one is refused.
    std::vector<Entries> execute(const Client& client, const Command& command);

    bool contains(const Key& key) const { return values_.contains(key); }
    Count bytes_held() const { return bytes_held_; }

private:
    struct LiveJob {
        int size = 0;
        std::set<int> ended_ranks;
    };
    /// Ordered by the owner that is watched, so that a change visits only the watches that it may concern.
    struct WatchId {
        ProcessName watched;
        std::uint64_t client = 0;
        std::uint64_t ticket = 0;
        friend auto operator<=>(const WatchId&, const WatchId&) = default;
    };
    struct Watch {
        Operation request;
        ProcessName watcher;
    };

    Entries apply(const Client& client, const Operation& operation);
    void check_form(const Operation& operation) const;
    void check_alive(ProcessName owner) const;
    void check_room() const;

    const Value& value_at(const Key& key) const;
    Entries list(const Key& pattern) const;
    Entry add(const Key& key, std::int64_t amount);
    void change(const Key& key, const Value& value);
    void clean(ProcessName owner, std::string_view what_happened);

    void add_watch(const Client& client, const Operation& request);
    void remove_watch(const WatchId& id);
    void offer(const WatchId& id, const Event& event);
    void post(const WatchId& id, Verb verb, std::string body);

    Value swap_value(const Key& key, Value value);
    std::optional<Watch> swap_watch(const WatchId& id, std::optional<Watch> watch);
    void commit();
    void roll_back();

    Deliver deliver_;
    Limits limits_;
    std::map<JobId, LiveJob> jobs_;
    std::map<Key, Value> values_;
    std::map<WatchId, Watch> watches_;
    Count bytes_held_ = 0;

    /// What the command in hand has done so far.
    struct Transaction {
        std::vector<Entry> old_values;
        std::vector<std::pair<WatchId, std::optional<Watch>>> old_watches;
        std::vector<std::pair<std::uint64_t, Message>> outbox;
        Count bytes_out = 0;
    } pending_;
};

} // namespace tutti::registry
