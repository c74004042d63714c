#include "profiler/tree/node.hpp"

#include "os/countdown.hpp"
#include "os/net/local_socket.hpp"
#include "profiler/tree/clock_sync.hpp"

#include <future>

namespace tutti::profiler {
namespace {

constexpr Count most_analysers = 256;
/// A child gives up on its own children this many seconds sooner, so that its answer is still in time.
constexpr int head_start = 10;

TraceSink sink_for(const Terms& terms, const Node::Relay& relay) {
    return terms.is_traced ? TraceSink([relay](const TraceBatch& batch) { relay(wire::encode(batch)); }) : TraceSink();
}

} // namespace

Node::Node(int number, Listeners listeners, const Terms& terms, const HostClock& clock, Relay relay)
    : number_(number), listeners_(std::move(listeners)), terms_(terms), clock_(clock), relay_(std::move(relay)),
      analysis_(sink_for(terms, relay_)) {}

void Node::serve(std::vector<pollfd> others, os::Deadline deadline) {
    std::unique_lock lock(mutex_);
    std::ranges::copy(interests(), std::back_inserter(others));
    lock.unlock();
    ::poll(others.data(), others.size(), os::poll_timeout(deadline));
    lock.lock();
    attend();
}

std::vector<pollfd> Node::interests() const {
    std::vector<pollfd> watched{{listeners_.threads.get(), POLLIN}, {listeners_.children.get(), POLLIN}};
    for (const Child& child : children_)
        watched.push_back(child.link.interest());
    return watched;
}

void Node::attend() {
    while (os::Descriptor socket = listeners_.threads ? os::accept_locally(listeners_.threads) : os::Descriptor())
        adopt(std::move(socket));
    while (os::Descriptor socket = os::accept_locally(listeners_.children))
        children_.emplace_back(Child{Link(std::move(socket))}).link.send(Topic::welcome, wire::encode(terms_));
    for (Child& child : children_)
        read_from(child);
    children_.remove_if([](const Child& child) { return !child.link.is_open() && !child.answer; });
}

void Node::adopt(os::Descriptor thread) {
    constexpr Count million = 1'000'000;
    if (std::ssize(analysers_) < std::clamp<Count>(++threads_ * terms_.ratio / million, 1, most_analysers)) {
        analysers_.push_back(std::make_unique<Analyser>(analysis_, clock_));
        ++analysers_started_;
    }
    (*std::ranges::min_element(analysers_, {}, &Analyser::adopted))->adopt(std::move(thread));
}

void Node::read_from(Child& child) {
    child.link.flush();
    child.link.fill();
    while (std::optional<LinkMessage> message = child.link.take()) {
        if (message->topic == Topic::ping)
            child.link.send(Topic::pong,
                            wire::encode(Pong{wire::decode<Nanoseconds>(message->body), clock_.now(), clock_.error()}));
        else if (message->topic == Topic::trace)
            relay_(message->body);
        else
            child.answer = std::move(message->body);
    }
}

void Node::await_answers() {
    const auto is_awaited = [](const Child& child) { return child.is_asked && !child.answer; };
    for (os::Countdown patience{std::chrono::seconds(inquiry_.patience)};
         std::ranges::any_of(children_, is_awaited) && !patience.has_run_out(); attend()) {
        std::vector<pollfd> watched = interests();
        ::poll(watched.data(), watched.size(), 100);
    }
    children_.remove_if(is_awaited);
}

void Node::gather_surveys(const Inquiry& inquiry) {
    inquiry_ = inquiry;
    attend();
    for (Child& child : children_) {
        child.link.send(Topic::inquiry,
                        wire::encode(Inquiry{inquiry.is_last, std::max(inquiry.patience - head_start, head_start)}));
        child.is_asked = true;
    }
    if (inquiry.is_last) {
        listeners_.threads = {};
        analysers_.clear();
    }
    reduction_.emplace(analysis_.snapshot(), clock_.error());
    await_answers();
    for (Child& child : children_)
        child.number =
            child.answer
                ? std::optional(reduction_->add_child(wire::decode<Survey>(*std::exchange(child.answer, std::nullopt))))
                : std::nullopt;
}

Summary Node::gather_summaries(const Briefing& briefing) {
    Reduction& reduction = reduction_.value();
    reduction.take(briefing);
    for (Child& child : children_) {
        child.is_asked = child.number.has_value();
        if (child.number)
            child.link.send(Topic::briefing, wire::encode(reduction.briefing_for(*child.number)));
    }
    // The names take a while, and so the briefings must be on their way meanwhile.
    auto own = std::async(std::launch::async, [&] { return reduction.summarise(number_, analysis_.sites().names()); });
    await_answers();
    Summary summary = own.get();
    summary.analysers = analysers_started_;
    for (Child& child : children_)
        if (child.answer)
            summary.merge(wire::decode<Summary>(*std::exchange(child.answer, std::nullopt)));
    if (inquiry_.is_last)
        children_.clear();
    return summary;
}

Survey Node::survey(const Inquiry& inquiry) {
    const std::lock_guard lock(mutex_);
    gather_surveys(inquiry);
    return reduction_.value().survey();
}

Summary Node::summarise(const Briefing& briefing) {
    const std::lock_guard lock(mutex_);
    return gather_summaries(briefing);
}

std::pair<Extent, Summary> Node::conclude(const Inquiry& inquiry) {
    const std::lock_guard lock(mutex_);
    gather_surveys(inquiry);
    Summary summary = gather_summaries({});
    return {reduction_.value().extent(), std::move(summary)};
}

} // namespace tutti::profiler
