#include "registry/proxy.hpp"

#include "base/wire.hpp"

#include <poll.h>

namespace tutti::registry {

Ticket::Ticket(Proxy& proxy) : proxy_(&proxy) {
    const std::lock_guard lock(proxy.mutex_);
    number_ = ++proxy.last_ticket_;
    proxy.answers_[number_];
}

Ticket::~Ticket() {
    if (!proxy_)
        return;
    const std::lock_guard lock(proxy_->mutex_);
    proxy_->answers_.erase(number_);
}

std::optional<std::string> Ticket::next(os::Deadline deadline) {
    return proxy_->receive(number_, deadline);
}

std::string Ticket::wait() {
    return next(os::never).value_or("");
}

Proxy::Proxy(os::Descriptor socket, ProcessName self) : channel_(std::move(socket)) {
    tell(Verb::hello, wire::encode(Hello{.process = self}));
}

Ticket Proxy::ask(Verb verb, std::string body) {
    Ticket ticket(*this);
    send({verb, ticket.number(), std::move(body)});
    return ticket;
}

std::vector<Entries> Proxy::execute(const Command& command) {
    return wire::decode<std::vector<Entries>>(ask(Verb::command, wire::encode(command)).wait());
}

Entries Proxy::execute_one(Operation operation) {
    return std::move(execute({std::move(operation)}).at(0));
}

bool Proxy::is_connected() {
    const std::lock_guard lock(mutex_);
    sort_arrivals();
    return channel_.is_open();
}

os::Descriptor Proxy::take_descriptor() {
    const std::lock_guard lock(mutex_);
    return channel_.take_descriptor();
}

void Proxy::send(const Message& message) {
    const std::lock_guard lock(mutex_);
    channel_.queue(message);
    // The replica never stops reading, so this cannot deadlock with answers that wait to be read.
    for (channel_.flush(); channel_.backlog() > 0; channel_.flush())
        os::wait_for(socket().get(), POLLOUT, os::never);
}

std::optional<std::string> Proxy::receive(std::uint64_t ticket, os::Deadline deadline) {
    std::unique_lock lock(mutex_);
    std::list<Message>& answers = answers_.at(ticket);
    for (sort_arrivals(); answers.empty(); sort_arrivals()) {
        if (!channel_.is_open())
            fail(ErrorClass::proc_aborted, "{}", why_closed_);
        if (os::Clock::now() >= deadline)
            return {};
        sleep(lock, deadline);
    }
    Message answer = std::move(answers.front());
    answers.pop_front();
    if (answer.verb != Verb::refusal)
        return std::move(answer.body);
    auto refusal = wire::decode<Refusal>(answer.body);
    throw Error(refusal.error_class, std::move(refusal.reason));
}

void Proxy::sort_arrivals() {
    if (has_poller_)
        return;
    channel_.fill();
    while (std::optional<Message> message = channel_.take()) {
        if (const auto waiting = answers_.find(message->ticket); waiting != answers_.end())
            waiting->second.push_back(std::move(*message));
        else if (message->ticket == 0 && message->verb == Verb::refusal)
            why_closed_ = wire::decode<Refusal>(message->body).reason;
    }
}

void Proxy::sleep(std::unique_lock<std::mutex>& lock, os::Deadline deadline) {
    if (has_poller_) {
        poller_woke_.wait_until(lock, deadline);
        return;
    }
    has_poller_ = true;
    lock.unlock();
    os::wait_for(socket().get(), POLLIN, deadline);
    lock.lock();
    has_poller_ = false;
    poller_woke_.notify_all();
}

Watch::Watch(Proxy& proxy, Operation request) : proxy_(proxy), ticket_(proxy), request_(std::move(request)) {
    request_.watch = ticket_.number();
}

Watch::~Watch() {
    if (ticket_ && !end_)
        proxy_.ask(Verb::command, wire::encode(Command{{Action::cancel, {request_.key.owner}, {}, request_.watch}}));
}

Watch Watch::start(Proxy& proxy, Operation request) {
    Watch watch(proxy, std::move(request));
    proxy.execute_one(watch.operation());
    return watch;
}

std::optional<Event> Watch::next(os::Deadline deadline) {
    if (end_)
        throw Error(*end_);
    try {
        const std::optional<std::string> body = ticket_.next(deadline);
        if (!body)
            return {};
        if (request_.action != Action::subscribe)
            end_.emplace(ErrorClass::arg, "the watch has fired already");
        return wire::decode<Event>(*body);
    } catch (const Error& error) {
        end_ = error;
        throw;
    }
}

} // namespace tutti::registry
