#include "registry/cache.hpp"

#include "base/wire.hpp"

namespace tutti::registry {
namespace {

std::optional<Operation> as_cacheable_wait(const Message& request) try {
    constexpr std::size_t longest_such_command = 64;
    if (request.verb != Verb::command || request.body.size() > longest_such_command)
        return {};
    const auto command = wire::decode<Command>(request.body);
    if (command.size() != 1 || command[0].action != Action::await)
        return {};
    const std::string& name = command[0].key.name;
    return name == contact_key || name == hosts_key ? std::optional(command[0]) : std::nullopt;
} catch (const Error&) { // The replica says what is wrong with it.
    return {};
}

} // namespace

bool Cache::try_serve(std::uint64_t client, const Message& request) {
    const std::optional<Operation> wait = as_cacheable_wait(request);
    if (!wait)
        return false;
    // Another cache asks under the ticket of its watch, and has no use for the reply.
    if (request.ticket != wait->watch)
        answer_(client, {Verb::reply, request.ticket, wire::encode(std::vector<Entries>(1))});
    if (const auto known = events_.find(wait->key); known != events_.end()) {
        answer_(client, {Verb::event, wait->watch, known->second});
        return true;
    }
    std::vector<Waiter>& waiters = waiters_[wait->key];
    waiters.push_back({client, wait->watch});
    if (waiters.size() == 1) {
        const std::uint64_t ticket = ++last_ticket_;
        questions_[ticket] = wait->key;
        ask_({Verb::command, ticket, wire::encode(Command{{Action::await, wait->key, {}, ticket}})});
    }
    return true;
}

void Cache::hear(const Message& answer) {
    if (answer.verb == Verb::reply || !questions_.contains(answer.ticket))
        return;
    const Key key = std::move(questions_.extract(answer.ticket).mapped());
    if (answer.verb == Verb::event)
        keep(key, answer.body);
    for (const auto waiters = waiters_.extract(key); const Waiter& waiter : waiters.mapped())
        answer_(waiter.client, {answer.verb, waiter.ticket, answer.body});
}

void Cache::keep(const Key& key, const std::string& event) {
    events_[key] = event;
    ages_.push_back(key);
    if (ages_.size() > most_values_) {
        events_.erase(ages_.front());
        ages_.pop_front();
    }
}

void Cache::forget(JobId job) {
    std::erase_if(events_, [job](const auto& event) { return event.first.owner.job == job; });
    std::erase_if(ages_, [job](const Key& key) { return key.owner.job == job; });
}

} // namespace tutti::registry
