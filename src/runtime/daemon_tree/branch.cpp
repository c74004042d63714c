#include "runtime/daemon_tree/branch.hpp"

namespace tutti::runtime {

Branch::Branch(DaemonId self, Shape shape, Carrier& carrier)
    : self_(self), shape_(shape), carrier_(carrier),
      cache_(
          [this](std::uint64_t client, const registry::Message& message) { answer(client, message); },
          [this](const registry::Message& message) {
              const Request request{tree_wide_id(self_, 0), {}, message};
              carrier_.carry(shape_.parent_of(self_), {Topic::request, self_, root_daemon, 0, wire::encode(request)});
          }) {}

void Branch::answer(std::uint64_t client, const registry::Message& message) {
    send(daemon_of(client), Topic::answer, 0, client, message);
}

void Branch::route(ControlMessage control) {
    if (control.to == every_daemon)
        return control.topic == Topic::launch ? spread_launch(std::move(control)) : spread(std::move(control));
    if (!is_root() && is_taken_by_cache(control))
        return;
    if (control.to == self_)
        return inbox_.push_back(std::move(control));
    const DaemonId next = shape_.next_hop(self_, control.to);
    if (next < self_ || children_.contains(next))
        carrier_.carry(next, control);
    else if (control.topic == Topic::stream_open)
        route({Topic::stream_unreachable, self_, control.from, 0, std::move(control.body)});
}

bool Branch::is_taken_by_cache(const ControlMessage& control) {
    if (control.topic == Topic::request) {
        const auto request = wire::decode<Request>(control.body);
        return cache_.try_serve(request.client, request.message);
    }
    if (control.topic != Topic::answer || control.to != self_)
        return false;
    const auto [client, message] = wire::decode<Answer>(control.body);
    if (client != tree_wide_id(self_, 0))
        return false;
    cache_.hear(message);
    return true;
}

std::optional<ControlMessage> Branch::take() {
    if (inbox_.empty())
        return {};
    ControlMessage control = std::move(inbox_.front());
    inbox_.pop_front();
    return control;
}

void Branch::spread(ControlMessage control) {
    for (const DaemonId child : children_)
        carrier_.carry(child, control);
    if (control.topic == Topic::retire) {
        std::erase_if(history_, [&](const ControlMessage& old) { return old.job == control.job; });
        cache_.forget(control.job);
    } else if (control.job != 0) {
        history_.push_back(control);
    }
    inbox_.push_back(std::move(control));
}

void Branch::spread_launch(ControlMessage control) {
    auto launch = wire::decode<Launch>(control.body);
    std::map<DaemonId, std::vector<Posting>> shares;
    for (Posting& posting : launch.postings) {
        const DaemonId next = posting.daemon == self_ ? self_ : shape_.next_hop(self_, posting.daemon);
        if (next != self_ && next == posting.daemon && !children_.contains(next))
            add_child(posting, launch.agent);
        shares[next].push_back(std::move(posting));
    }
    const auto message_with = [&](std::vector<Posting> postings) {
        const Launch share = postings.empty()
                                 ? Launch{launch.outline}
                                 : Launch{launch.outline, std::move(postings), launch.agent, launch.orders};
        return ControlMessage{Topic::launch, control.from, every_daemon, control.job, wire::encode(share)};
    };
    for (const DaemonId child : children_)
        carrier_.carry(child, message_with(std::move(shares[child])));
    history_.push_back(message_with({}));
    inbox_.push_back(message_with(std::move(shares[self_])));
}

void Branch::add_child(const Posting& child, const std::vector<std::string>& agent) {
    children_.insert(child.daemon);
    carrier_.open(child, agent);
    for (const ControlMessage& control : history_)
        carrier_.carry(child.daemon, control);
}

} // namespace tutti::runtime
