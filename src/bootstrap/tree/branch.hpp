#pragma once

#include "base/wire.hpp"
#include "bootstrap/tree/letter.hpp"
#include "registry/cache.hpp"

#include <set>

namespace tutti::bootstrap {

/// What carries letters between a station and its neighbours, in order.
class Carrier {
public:
    /// Starts a child. Letters for it may follow at once.
    virtual void open(const Posting& child, const std::vector<std::string>& agent) = 0;
    virtual void carry(Station neighbour, const Letter& letter) = 0;

protected:
    ~Carrier() = default;
};

/// One station's place in the tree: it routes letters, hands each child its share of a launch, and caches the
/// registry for all that lies below. It does no input or output of its own.
class Branch {
public:
    Branch(Station self, Shape shape, Carrier& carrier);
    Branch(const Branch&) = delete;
    Branch& operator=(const Branch&) = delete;

    Station self() const { return self_; }
    bool is_head() const { return self_ == head_station; }
    Shape shape() const { return shape_; }
    const std::set<Station>& children() const { return children_; }
    void drop_child(Station child) { children_.erase(child); }

    /// Only the head sends to `every_station`, which includes itself.
    template <typename... T>
    void send(Station to, Topic topic, JobId job = 0, const T&... body) {
        route({topic, self_, to, job, wire::encode(body...)});
    }
    void answer(std::uint64_t client, const registry::Message& message);
    /// Takes a letter from a neighbour.
    void route(Letter letter);
    /// The next letter for this station. None is handed over from within a call that sends.
    std::optional<Letter> take();

private:
    void spread(Letter letter);
    void spread_launch(Letter letter);
    void add_child(const Posting& child, const std::vector<std::string>& agent);
    bool is_taken_by_cache(const Letter& letter);

    Station self_;
    Shape shape_;
    Carrier& carrier_;
    std::set<Station> children_;
    std::deque<Letter> inbox_;
    /// What a child that starts now must be told of the jobs that run already.
    std::vector<Letter> history_;
    registry::Cache cache_;
};

} // namespace tutti::bootstrap
