#include "registry/replica.hpp"

#include "base/wire.hpp"

#include <algorithm>
#include <array>

namespace tutti::registry {
namespace {

Count cost_of(const Key& key, const Value& value) {
    return entry_overhead + std::ssize(key.name) + std::ssize(value.data);
}

bool is_well_formed(const Value& value) {
    if (value.type == Type::integer || value.type == Type::real)
        return value.data.size() == sizeof(std::int64_t);
    return value.type == Type::text || value.type == Type::bytes;
}

bool concerns(const Operation& watch, const Event& event) {
    if (watch.action == Action::subscribe)
        return event.key.name.starts_with(watch.key.name);
    if (event.key != watch.key || event.value.type == Type::none)
        return false;
    return watch.action == Action::await ||
           (event.value.type == Type::integer && event.value.integer() >= watch.value.integer());
}

} // namespace

void Replica::end(ProcessName owner) {
    if (owner.rank == any_rank)
        jobs_.erase(owner.job);
    else
        jobs_.at(owner.job).ended_ranks.insert(owner.rank);
    clean(owner, "has ended");
    commit();
}

void Replica::drop_client(std::uint64_t client) {
    for (auto next = watches_.begin(); next != watches_.end();)
        if (const WatchId id = (next++)->first; id.client == client)
            swap_watch(id, {});
}

std::vector<Entries> Replica::execute(const Client& client, const Command& command) {
    std::vector<Entries> found;
    try {
        for (const Operation& operation : command) {
            check_form(operation);
            Entries entries = apply(client, operation);
            for (const Entry& entry : entries)
                pending_.bytes_out += cost_of(entry.key, entry.value);
            check_room();
            found.push_back(std::move(entries));
        }
    } catch (const Error& error) {
        roll_back();
        if (command.size() == 1)
            throw;
        fail(error.error_class(), "operation {} of {} was refused, so none was applied: {}", found.size() + 1,
             command.size(), error.what());
    }
    commit();
    return found;
}

Entries Replica::apply(const Client& client, const Operation& operation) {
    const Key& key = operation.key;
    switch (operation.action) {
    case Action::create:
        if (contains(key))
            fail(ErrorClass::service, "{} already has a value '{}'", describe(key.owner), key.name);
        [[fallthrough]];
    case Action::put:
        check_alive(key.owner);
        change(key, operation.value);
        return {};
    case Action::add:
        return {add(key, operation.value.integer())};
    case Action::get:
        return {{key, value_at(key)}};
    case Action::erase:
        value_at(key);
        change(key, {});
        return {};
    case Action::list:
        return list(key);
    case Action::clean:
        clean(key.owner, "was cleaned up");
        return {};
    case Action::subscribe:
    case Action::await:
    case Action::trigger:
        add_watch(client, operation);
        return {};
    case Action::cancel:
        remove_watch({key.owner, client.id, operation.watch});
        return {};
    }
    fail(ErrorClass::arg, "the registry has no operation {}", static_cast<int>(operation.action));
}

void Replica::check_form(const Operation& operation) const {
    const auto& [action, key, value, watch] = operation;
    if (std::ssize(key.name) > limits_.key_bytes)
        fail(ErrorClass::quota, "a key of {} bytes is past the limit of {}", key.name.size(), limits_.key_bytes);
    if (std::ssize(value.data) > limits_.value_bytes)
        fail(ErrorClass::quota, "a value of {} bytes is past the limit of {}", value.data.size(), limits_.value_bytes);
    if (takes_value(action) && !is_well_formed(value))
        fail(ErrorClass::arg, "the value for '{}' is malformed", key.name);
    if ((action == Action::add || action == Action::trigger) && value.type != Type::integer)
        fail(ErrorClass::type, "the count for '{}' is not an integer", key.name);
    const bool takes_pattern = action == Action::list || action == Action::subscribe || action == Action::cancel;
    const bool takes_job = takes_pattern || action == Action::clean;
    if (key.owner.rank < (takes_job ? any_rank : whole_job) || (key.owner.job == any_job && !takes_pattern))
        fail(ErrorClass::arg, "job {:08x}, rank {} cannot own a value", key.owner.job, key.owner.rank);
    if (key.name.empty() && !takes_job)
        fail(ErrorClass::arg, "a key cannot be empty");
}

void Replica::check_alive(ProcessName owner) const {
    const auto job = jobs_.find(owner.job);
    if (job == jobs_.end() || job->second.ended_ranks.contains(owner.rank))
        fail(ErrorClass::proc_aborted, "{} has ended, or is not known here", describe(owner));
    if (owner.rank >= job->second.size)
        fail(ErrorClass::arg, "job {:08x} has {} ranks, and so no rank {}", owner.job, job->second.size, owner.rank);
}

void Replica::check_room() const {
    if (bytes_held_ > limits_.total_bytes)
        fail(ErrorClass::quota, "the registry is full: its limit is {} bytes in all", limits_.total_bytes);
    if (pending_.bytes_out > 2 * limits_.total_bytes)
        fail(ErrorClass::quota, "one command's answers are past the limit of {} bytes", 2 * limits_.total_bytes);
}

const Value& Replica::value_at(const Key& key) const {
    const auto found = values_.find(key);
    if (found == values_.end())
        fail(ErrorClass::name, "{} has no value '{}'", describe(key.owner), key.name);
    return found->second;
}

Entries Replica::list(const Key& pattern) const {
    const ProcessName range{pattern.owner.job, pattern.owner.job == any_job ? any_rank : pattern.owner.rank};
    Entries found;
    for (auto at = values_.lower_bound({range, ""}); at != values_.end() && covers(range, at->first.owner); ++at)
        if (covers(pattern.owner, at->first.owner) && at->first.name.starts_with(pattern.name))
            found.push_back({at->first, at->second});
    return found;
}

Entry Replica::add(const Key& key, std::int64_t amount) {
    check_alive(key.owner);
    std::int64_t sum = contains(key) ? value_at(key).integer() : 0;
    if (__builtin_add_overflow(sum, amount, &sum))
        fail(ErrorClass::quota, "the counter '{}' would not fit in 64 bits", key.name);
    change(key, Value::of_integer(sum));
    return {key, value_at(key)};
}

void Replica::change(const Key& key, const Value& value) {
    pending_.old_values.push_back({key, swap_value(key, value)});
    const Event event{key, value};
    const auto [job, rank] = key.owner;
    for (const ProcessName watched :
         std::array<ProcessName, 4>{{{job, rank}, {job, any_rank}, {any_job, rank}, {any_job, any_rank}}}) {
        for (auto next = watches_.lower_bound({watched}); next != watches_.end() && next->first.watched == watched;)
            offer(WatchId((next++)->first), event);
    }
}

void Replica::clean(ProcessName owner, std::string_view what_happened) {
    for (const Entry& entry : list({owner, ""}))
        change(entry.key, {});
    const std::string refusal =
        wire::encode(Refusal{ErrorClass::proc_aborted, fmt::format("{} {}", describe(owner), what_happened)});
    for (auto next = watches_.begin(); next != watches_.end();) {
        const WatchId id = next->first;
        if (const ProcessName watcher = (next++)->second.watcher; covers(owner, id.watched) || covers(owner, watcher)) {
            post(id, Verb::refusal, refusal);
            remove_watch(id);
        }
    }
}

void Replica::add_watch(const Client& client, const Operation& request) {
    if (request.key.owner.job != any_job)
        check_alive(request.key.owner);
    const WatchId id{request.key.owner, client.id, request.watch};
    pending_.old_watches.emplace_back(id, swap_watch(id, Watch{request, client.process}));
    if (request.action == Action::subscribe)
        std::ranges::for_each(list(request.key), [&](const Entry& entry) { offer(id, entry); });
    else if (contains(request.key))
        offer(id, {request.key, value_at(request.key)});
}

void Replica::remove_watch(const WatchId& id) {
    pending_.old_watches.emplace_back(id, swap_watch(id, {}));
}

void Replica::offer(const WatchId& id, const Event& event) {
    const Operation& request = watches_.at(id).request;
    if (!concerns(request, event))
        return;
    post(id, Verb::event, wire::encode(event));
    if (request.action != Action::subscribe)
        remove_watch(id);
}

void Replica::post(const WatchId& id, Verb verb, std::string body) {
    pending_.bytes_out += std::ssize(body);
    pending_.outbox.emplace_back(id.client, Message{verb, id.ticket, std::move(body)});
}

Value Replica::swap_value(const Key& key, Value value) {
    Value old;
    if (auto node = values_.extract(key)) {
        old = std::move(node.mapped());
        bytes_held_ -= cost_of(key, old);
    }
    if (value.type != Type::none) {
        bytes_held_ += cost_of(key, value);
        values_.emplace(key, std::move(value));
    }
    return old;
}

std::optional<Replica::Watch> Replica::swap_watch(const WatchId& id, std::optional<Watch> watch) {
    std::optional<Watch> old;
    if (auto node = watches_.extract(id)) {
        old = std::move(node.mapped());
        bytes_held_ -= cost_of(old->request.key, old->request.value);
    }
    if (watch) {
        bytes_held_ += cost_of(watch->request.key, watch->request.value);
        watches_.emplace(id, std::move(*watch));
    }
    return old;
}

void Replica::commit() {
    const Transaction done = std::exchange(pending_, {});
    for (const auto& [client, message] : done.outbox)
        deliver_(client, message);
}

void Replica::roll_back() {
    Transaction undone = std::exchange(pending_, {});
    for (auto old = undone.old_values.rbegin(); old != undone.old_values.rend(); ++old)
        swap_value(old->key, std::move(old->value));
    for (auto old = undone.old_watches.rbegin(); old != undone.old_watches.rend(); ++old)
        swap_watch(old->first, std::move(old->second));
}

} // namespace tutti::registry
