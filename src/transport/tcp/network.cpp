#include "transport/tcp/network.hpp"

#include "base/settings.hpp"
#include "base/wire.hpp"
#include "transport/tcp/connection.hpp"

#include <map>

namespace tutti::transport::tcp {
namespace {

/// Connections that have not shown the secret. Past this the oldest is closed, so strangers cannot use up descriptors.
constexpr std::size_t most_callers = 512;
/// Most rounds read the latest sender's socket directly: asking epoll first would add a system call to the latency.
constexpr unsigned rounds_per_epoll = 4;

class TcpNetwork final : public Network, private Watcher, private Handshake::Owner {
public:
    TcpNetwork(ProcessName self, runtime::Modex& modex)
        : site_{self, modex, os::chosen_interfaces(settings().interfaces)} {
        site_.contact = start_listening(os::ListeningLimits::from_settings(), listeners_);
        for (const os::Descriptor& listener : listeners_)
            site_.poller.watch(listener, *this, EPOLLIN);
        modex.publish(Site::component(), wire::encode(site_.contact));
    }

    Link& link_to(ProcessName peer) override {
        std::erase(dropped_, peer);
        return connection_to(peer);
    }

    void drop_link(ProcessName peer) override {
        site_.modex.forget(peer.job);
        dropped_.push_back(peer);
        erase_dropped();
    }

    void lose(ProcessName peer, Recipient& recipient) override { connection_to(peer).lose(recipient); }

    bool progress(Recipient& recipient) override {
        bool moved = false;
        attending_.swap(site_.busy);
        for (Connection* connection : attending_)
            moved |= connection->attend();
        attending_.clear();
        if (!dropped_.empty())
            erase_dropped();

        if (Stream* latest = site_.streams.latest; latest && ++rounds_ % rounds_per_epoll != 0)
            return latest->receive(recipient) || moved;
        moved |= site_.poller.dispatch(recipient);
        callers_.remove_if([](const Handshake& caller) { return caller.is_closed(); });
        return moved;
    }

    bool has_backlog() const override { return !site_.busy.empty(); }

    int prepare_to_sleep() override {
        rounds_ = rounds_per_epoll - 1;
        return site_.poller.descriptor();
    }

private:
    Connection& connection_to(ProcessName peer) { return connections_.try_emplace(peer, site_, peer).first->second; }

    void erase_dropped() {
        std::erase_if(dropped_,
                      [this](ProcessName peer) { return connection_to(peer).hang_up() && connections_.erase(peer); });
    }

    void on_ready(Recipient& /*recipient*/) override {
        if (callers_.size() >= most_callers)
            callers_.front().close();
        for (const os::Descriptor& listener : listeners_)
            if (os::Descriptor socket = os::accept_connection(listener))
                callers_.emplace_back(site_.poller, static_cast<Owner&>(*this), std::move(socket));
    }

    void on_greeting(Handshake& caller, const Greeting& greeting) override {
        if (greeting.secret.matches(site_.contact.knock) && !caller.has_hung_up())
            connection_to(greeting.from).answer(caller, greeting);
    }

    void on_failure(Handshake& /*caller*/, int /*error*/) override {}

    Site site_;
    std::vector<os::Descriptor> listeners_;
    std::list<Handshake> callers_;
    std::map<ProcessName, Connection> connections_;
    std::vector<Connection*> attending_;
    /// The peers whose connections go once they have closed.
    std::vector<ProcessName> dropped_;
    unsigned rounds_ = 0;
};

} // namespace

std::unique_ptr<Network> open_network(ProcessName self, runtime::Modex& modex) {
    return std::make_unique<TcpNetwork>(self, modex);
}

} // namespace tutti::transport::tcp
