#pragma once

#include "base/wire.hpp"
#include "registry/cache.hpp"
#include "runtime/daemon_tree/control_message.hpp"

#include <set>

namespace tutti::runtime {

/// What carries control messages between a daemon and its neighbours, in order.
class Carrier {
public:
    /// Starts a child. Control messages for it may follow at once.
    virtual void open(const Posting& child, const std::vector<std::string>& agent) = 0;
    virtual void carry(DaemonId neighbour, const ControlMessage& control) = 0;

protected:
    ~Carrier() = default;
};

/// One daemon's place in the tree: it routes control messages, hands each child its share of a launch, and caches the
/// registry for all that lies below. It does no input or output of its own.
class Branch {
public:
    Branch(DaemonId self, Shape shape, Carrier& carrier);
    Branch(const Branch&) = delete;
    Branch& operator=(const Branch&) = delete;

    DaemonId self() const { return self_; }
    bool is_root() const { return self_ == root_daemon; }
    Shape shape() const { return shape_; }
    const std::set<DaemonId>& children() const { return children_; }
    void drop_child(DaemonId child) { children_.erase(child); }

    /// Only the root sends to `every_daemon`, which includes itself.
    template <typename... T>
    void send(DaemonId to, Topic topic, JobId job = 0, const T&... body) {
        route({topic, self_, to, job, wire::encode(body...)});
    }
    void answer(std::uint64_t client, const registry::Message& message);
    /// Takes a control message from a neighbour.
    void route(ControlMessage control);
    /// The next control message for this daemon. None is handed over from within a call that sends.
    std::optional<ControlMessage> take();

private:
    void spread(ControlMessage control);
    void spread_launch(ControlMessage control);
    void add_child(const Posting& child, const std::vector<std::string>& agent);
    bool is_taken_by_cache(const ControlMessage& control);

    DaemonId self_;
    Shape shape_;
    Carrier& carrier_;
    std::set<DaemonId> children_;
    std::deque<ControlMessage> inbox_;
    /// What a child that starts now must be told of the jobs that run already.
    std::vector<ControlMessage> history_;
    registry::Cache cache_;
};

} // namespace tutti::runtime
