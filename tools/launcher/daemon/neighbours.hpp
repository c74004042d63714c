#pragma once

#include "launcher/daemon/agent.hpp"
#include "launcher/daemon/daemon_link.hpp"

namespace tutti::launcher {

/// A daemon's links to its parent and its children. It starts the children's daemons, and sees when a link is lost.
class Neighbours final : public runtime::Carrier {
public:
    /// `self` is what this daemon was told or, for the root, would have been.
    Neighbours(EventLoop& loop, Welcome self, std::optional<DaemonLink> parent);

    /// A child whose daemon runs already, at the other end of `socket`, and so needs no agent.
    void expect(DaemonId child, os::Descriptor socket) { expected_[child] = std::move(socket); }
    void open(const runtime::Posting& child, const std::vector<std::string>& agent) override;
    void carry(DaemonId neighbour, const ControlMessage& message) override;

    void watch();
    void note_exit(pid_t process, int status);
    /// Hands what has arrived to `branch`, and returns the children that have been lost. Throws if the parent has.
    /// Not to be called during a turn of the loop.
    std::vector<LostDaemon> settle(runtime::Branch& branch);
    void flush();

    bool is_up(DaemonId child) const { return children_.contains(child) && children_.at(child).link.is_up(); }
    bool has_children() const { return !children_.empty(); }
    bool has_backlog() const { return parent_ && parent_->has_backlog(); }
    /// Tells the parent that the end of the link, which follows, is no failure.
    void take_leave();
    /// Gives up on the daemons that have not started yet.
    void abandon_latecomers(runtime::Branch& branch);

private:
    struct Child {
        std::string host;
        DaemonLink link;
        std::optional<Agent> agent;
        /// Why it is lost; empty while it is not.
        std::string trouble;
        /// How long to wait for its agent's exit status, once the link has closed.
        os::Deadline last_wait = os::never;
        bool has_left = false;
    };

    void beat();
    void read_from(Child& child, runtime::Branch& branch);
    void notice_closing(Child& child);

    EventLoop& loop_;
    Welcome self_;
    std::optional<DaemonLink> parent_;
    bool is_cut_off_ = false;
    std::map<DaemonId, Child> children_;
    std::map<DaemonId, os::Descriptor> expected_;
    bool is_beating_ = false;
    bool has_left_ = false;
};

} // namespace tutti::launcher
