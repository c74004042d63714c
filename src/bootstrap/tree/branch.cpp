#include "bootstrap/tree/branch.hpp"

namespace tutti::bootstrap {

Branch::Branch(Station self, Shape shape, Carrier& carrier)
    : self_(self), shape_(shape), carrier_(carrier),
      cache_(
          [this](std::uint64_t client, const registry::Message& message) { answer(client, message); },
          [this](const registry::Message& message) {
              const Request request{tree_wide_id(self_, 0), {}, message};
              carrier_.carry(shape_.parent_of(self_), {Topic::request, self_, head_station, 0, wire::encode(request)});
          }) {}

void Branch::answer(std::uint64_t client, const registry::Message& message) {
    send(station_of(client), Topic::answer, 0, client, message);
}

void Branch::route(Letter letter) {
    if (letter.to == every_station)
        return letter.topic == Topic::launch ? spread_launch(std::move(letter)) : spread(std::move(letter));
    if (!is_head() && is_taken_by_cache(letter))
        return;
    if (letter.to == self_)
        return inbox_.push_back(std::move(letter));
    const Station next = shape_.next_hop(self_, letter.to);
    if (next < self_ || children_.contains(next))
        carrier_.carry(next, letter);
    else if (letter.topic == Topic::stream_open)
        route({Topic::stream_unreachable, self_, letter.from, 0, std::move(letter.body)});
}

bool Branch::is_taken_by_cache(const Letter& letter) {
    if (letter.topic == Topic::request) {
        const auto request = wire::decode<Request>(letter.body);
        return cache_.try_serve(request.client, request.message);
    }
    if (letter.topic != Topic::answer || letter.to != self_)
        return false;
    const auto [client, message] = wire::decode<Answer>(letter.body);
    if (client != tree_wide_id(self_, 0))
        return false;
    cache_.hear(message);
    return true;
}

std::optional<Letter> Branch::take() {
    if (inbox_.empty())
        return {};
    Letter letter = std::move(inbox_.front());
    inbox_.pop_front();
    return letter;
}

void Branch::spread(Letter letter) {
    for (const Station child : children_)
        carrier_.carry(child, letter);
    if (letter.topic == Topic::retire) {
        std::erase_if(history_, [&](const Letter& old) { return old.job == letter.job; });
        cache_.forget(letter.job);
    } else if (letter.job != 0) {
        history_.push_back(letter);
    }
    inbox_.push_back(std::move(letter));
}

void Branch::spread_launch(Letter letter) {
    auto launch = wire::decode<Launch>(letter.body);
    std::map<Station, std::vector<Posting>> shares;
    for (Posting& posting : launch.postings) {
        const Station next = posting.station == self_ ? self_ : shape_.next_hop(self_, posting.station);
        if (next != self_ && next == posting.station && !children_.contains(next))
            add_child(posting, launch.agent);
        shares[next].push_back(std::move(posting));
    }
    const auto letter_with = [&](std::vector<Posting> postings) {
        const Launch share = postings.empty()
                                 ? Launch{launch.outline}
                                 : Launch{launch.outline, std::move(postings), launch.agent, launch.orders};
        return Letter{Topic::launch, letter.from, every_station, letter.job, wire::encode(share)};
    };
    for (const Station child : children_)
        carrier_.carry(child, letter_with(std::move(shares[child])));
    history_.push_back(letter_with({}));
    inbox_.push_back(letter_with(std::move(shares[self_])));
}

void Branch::add_child(const Posting& child, const std::vector<std::string>& agent) {
    children_.insert(child.station);
    carrier_.open(child, agent);
    for (const Letter& letter : history_)
        carrier_.carry(child.station, letter);
}

} // namespace tutti::bootstrap
