#include "launcher/daemon/neighbours.hpp"

#include "os/net/local_socket.hpp"

namespace tutti::launcher {
namespace {

using namespace std::chrono_literals;

/// Logging in may take this many times as long as a link may be silent.
constexpr int login_allowance = 3;

std::string loss_message(const std::string& host, bool was_up, const std::string& trouble) {
    return fmt::format("{} {}: {}", was_up ? "lost the node" : "cannot start a daemon on", host, trouble);
}

} // namespace

Neighbours::Neighbours(EventLoop& loop, Welcome self, std::optional<DaemonLink> parent)
    : loop_(loop), self_(std::move(self)), parent_(std::move(parent)) {
    if (parent_)
        beat();
}

void Neighbours::open(const runtime::Posting& child, const std::vector<std::string>& agent) {
    auto expected = expected_.extract(child.daemon);
    auto [own_end, far_end] = expected ? std::array{std::move(expected.mapped()), os::Descriptor()} : os::socket_pair();
    os::Descriptor copy = own_end.duplicate();
    DaemonLink link(DaemonLink::End::parent, std::move(own_end), std::move(copy));
    Child& added = children_.emplace(child.daemon, Child{child.host, std::move(link)}).first->second;
    Welcome welcome = self_;
    welcome.daemon = child.daemon;
    welcome.host = child.host.substr(child.host.find('@') + 1);
    added.link.send({.topic = Topic::welcome, .body = wire::encode(welcome)});
    try {
        if (far_end)
            added.agent.emplace(agent, child.host, far_end);
    } catch (const Error& error) {
        added.trouble = error.what();
    }
    if (!is_beating_)
        beat();
}

void Neighbours::carry(DaemonId neighbour, const ControlMessage& message) {
    if (neighbour < self_.daemon && parent_)
        parent_->send(message);
    else if (const auto child = children_.find(neighbour); child != children_.end())
        child->second.link.send(message);
}

void Neighbours::beat() {
    is_beating_ = true;
    is_cut_off_ = parent_ && parent_->beat() >= self_.patience && parent_->is_cut_off(self_.patience * 1s);
    for (auto& [daemon, child] : children_) {
        const int limit = self_.patience * (child.link.is_up() ? 1 : login_allowance);
        if (child.link.beat() >= limit && child.trouble.empty())
            child.trouble =
                fmt::format("{} has heard nothing from it for {} s (see TUTTI_LINK_TIMEOUT)", self_.host, limit);
    }
    loop_.after(1s, [this] { beat(); });
}

void Neighbours::watch() {
    if (parent_)
        parent_->watch(loop_);
    for (auto& [daemon, child] : children_) {
        child.link.watch(loop_);
        if (child.agent)
            child.agent->watch(loop_);
        loop_.wake_by(child.last_wait);
    }
}

void Neighbours::note_exit(pid_t process, int status) {
    for (auto& [daemon, child] : children_)
        if (child.agent)
            child.agent->note_exit(process, status);
}

std::vector<LostDaemon> Neighbours::settle(runtime::Branch& branch) {
    while (std::optional<ControlMessage> message = parent_ ? parent_->take() : std::nullopt)
        branch.route(std::move(*message));
    if (parent_ && (!parent_->is_open() || is_cut_off_) && (!has_left_ || has_backlog()))
        fail(ErrorClass::other, "the daemon on {} has lost its link to the launcher", self_.host);
    std::vector<LostDaemon> lost;
    for (auto next = children_.begin(); next != children_.end();) {
        auto& [daemon, child] = *next;
        read_from(child, branch);
        notice_closing(child);
        if (!child.has_left && child.trouble.empty()) {
            ++next;
            continue;
        }
        if (!child.has_left) {
            const std::string words = child.agent ? child.agent->last_words(child.link.noise()) : "";
            lost.push_back(
                {daemon, child.link.is_up(), loss_message(child.host, child.link.is_up(), child.trouble) + words});
            if (child.agent)
                child.agent->kill();
        }
        branch.drop_child(daemon);
        next = children_.erase(next);
    }
    return lost;
}

void Neighbours::read_from(Child& child, runtime::Branch& branch) {
    try {
        while (std::optional<ControlMessage> message = child.link.take()) {
            if (message->topic == Topic::farewell)
                child.has_left = true;
            else
                branch.route(std::move(*message));
        }
    } catch (const Error& error) {
        child.trouble = child.link.is_up() ? fmt::format("its link is garbled: {}", error.what()) : error.what();
    }
}

void Neighbours::notice_closing(Child& child) {
    if (child.link.is_open() || !child.trouble.empty())
        return;
    child.last_wait = std::min(child.last_wait, os::Clock::now() + 500ms);
    if (!child.agent || child.agent->has_exited() || os::Clock::now() >= child.last_wait)
        child.trouble = child.link.is_up() ? fmt::format("its link to {} has closed", self_.host) : "it did not answer";
}

void Neighbours::flush() {
    if (parent_)
        parent_->flush();
    for (auto& [daemon, child] : children_)
        child.link.flush();
}

void Neighbours::take_leave() {
    if (parent_)
        parent_->send({Topic::farewell});
    has_left_ = true;
}

void Neighbours::abandon_latecomers(runtime::Branch& branch) {
    std::erase_if(children_, [&](const auto& entry) {
        const auto& [daemon, child] = entry;
        if (child.link.is_up())
            return false;
        if (child.agent)
            child.agent->kill();
        branch.drop_child(daemon);
        return true;
    });
}

} // namespace tutti::launcher
