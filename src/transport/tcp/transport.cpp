#include "transport/tcp/transport.hpp"

#include "base/settings.hpp"
#include "base/wire.hpp"
#include "os/net/authenticated_listener.hpp"
#include "transport/tcp/connection.hpp"

#include <poll.h>

#include <map>

namespace tutti::transport::tcp {
namespace {

/// All the ranks of a large job may dial at once.
constexpr std::size_t expected_callers = 512;
/// Most rounds read the latest sender's socket directly: asking epoll first would add a system call to the latency.
constexpr unsigned rounds_per_epoll = 4;

class TcpTransport final : public Transport, private Watcher {
public:
    TcpTransport(runtime::Job& job, runtime::Modex& modex)
        : listener_(os::ListeningLimits::from_settings(), expected_callers),
          site_{job, job.self(), modex, os::chosen_interfaces(settings().interfaces), listener_.contact()} {
        site_.poller.watch(listener_.descriptor(), *this, EPOLLIN);
        modex.publish(Site::component(), wire::encode(site_.contact));
    }

    Capabilities capabilities() const override { return Connection::usual_capabilities; }

    Endpoint& endpoint_to(ProcessName peer) override {
        std::erase(dropped_, peer);
        return connection_to(peer);
    }

    bool try_release(ProcessName peer, bool /*has_ended*/) override {
        site_.modex.forget(peer.job);
        dropped_.push_back(peer);
        erase_dropped();
        return true;
    }

    void lose(ProcessName peer, Recipient& recipient) override { connection_to(peer).lose(recipient); }

    bool poll(Recipient& recipient) override {
        bool moved = false;
        attending_.swap(site_.busy);
        for (Connection* connection : attending_)
            moved |= connection->attend();
        attending_.clear();
        if (!dropped_.empty())
            erase_dropped();

        if (Stream* latest = site_.streams.latest; latest && ++rounds_ % rounds_per_epoll != 0)
            return latest->receive(recipient) || moved;
        return site_.poller.dispatch(recipient) || moved;
    }

    bool has_backlog() const override { return !site_.busy.empty(); }

    int arm() override {
        rounds_ = rounds_per_epoll - 1;
        return site_.poller.sockets().descriptor().get();
    }

private:
    Connection& connection_to(ProcessName peer) { return connections_.try_emplace(peer, site_, peer).first->second; }

    void erase_dropped() {
        std::erase_if(dropped_,
                      [this](ProcessName peer) { return connection_to(peer).hang_up() && connections_.erase(peer); });
    }

    void on_ready(Recipient& /*recipient*/) override {
        listener_.admit(wire::encode(Greeting{}).size(), [this](os::Handshake& caller, const std::string& body) {
            const auto greeting = wire::decode<Greeting>(body);
            if (const bool has_hung_up = os::wait_for(caller.socket().get(), POLLRDHUP, {}); !has_hung_up)
                connection_to(greeting.from).answer(caller, greeting);
        });
    }

    os::AuthenticatedListener listener_;
    Site site_;
    std::map<ProcessName, Connection> connections_;
    std::vector<Connection*> attending_;
    /// The peers whose connections go once they have closed.
    std::vector<ProcessName> dropped_;
    unsigned rounds_ = 0;
};

} // namespace

std::unique_ptr<Transport> open_network(runtime::Job& job, runtime::Modex& modex) {
    return std::make_unique<TcpTransport>(job, modex);
}

} // namespace tutti::transport::tcp
