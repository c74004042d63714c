#include "transport/ofi/transport.hpp"

#include "base/wire.hpp"
#include "os/system.hpp"
#include "transport/ofi/connection.hpp"
#include "transport/ofi/intake.hpp"

#include <cstdlib>

namespace tutti::transport::ofi {
namespace {

/// Only so many rounds of progress read the clock.
constexpr unsigned rounds_per_review = 64;
/// Other senders may never let the queue run dry.
constexpr int most_polls_for_last_words = 1024;

class OfiTransport final : public Transport, private Intake::Listener {
public:
    OfiTransport(ProcessName self, runtime::Modex& modex, Info provider)
        : site_{self, modex, Port(std::move(provider))}, intake_(site_.port, secret_, *this) {
        const Contact contact{os::host_name(), std::string(site_.port.provider()), site_.port.address(), secret_};
        modex.publish(Site::component(), wire::encode(contact));
    }

    Capabilities capabilities() const override { return site_.capabilities; }

    Endpoint& endpoint_to(ProcessName peer) override {
        dropped_.remove(peer);
        return connection_to(peer);
    }

    /// To remove the address of a living peer could lose its packets, so a connection stays until its peer has ended.
    /// Each call looks at two earlier ones, which keeps up with the new.
    bool try_release(ProcessName peer, bool /*has_ended*/) override {
        site_.modex.forget(peer.job);
        for (int looked = 0; looked < 2 && !dropped_.empty() && dropped_.front().job != peer.job; ++looked) {
            if (try_erase(dropped_.front()))
                dropped_.pop_front();
            else
                dropped_.splice(dropped_.end(), dropped_, dropped_.begin());
        }
        dropped_.push_back(peer);
        return true;
    }

    void lose(ProcessName peer, Recipient& recipient) override {
        for (int polls = 0; polls < most_polls_for_last_words && site_.port.poll(recipient);)
            ++polls;
        connection_to(peer).close();
        intake_.abandon(peer);
    }

    bool poll(Recipient& recipient) override {
        const bool moved = site_.port.poll(recipient);
        intake_.post_waiting();
        if (site_.busy.empty())
            return moved;
        if (++rounds_ % rounds_per_review == 0)
            review();
        return std::erase_if(site_.busy, [](Connection* connection) { return !connection->attend(); }) > 0 || moved;
    }

    bool has_backlog() const override { return !site_.busy.empty() || intake_.has_waiting(); }
    int arm() override { return site_.port.arm(); }

private:
    Connection& connection_to(ProcessName peer) { return connections_.try_emplace(peer, site_, peer).first->second; }

    bool try_erase(ProcessName peer) {
        Connection& connection = connection_to(peer);
        if (!connection.is_idle() || !connection.has_peer_ended())
            return false;
        connection.close();
        intake_.abandon(peer);
        return connections_.erase(peer) > 0;
    }

    void review() {
        const os::Deadline now = os::Clock::now();
        for (Connection* connection : site_.busy)
            if (const std::optional<std::string> cause = connection->review(now))
                fail(ErrorClass::proc_aborted, "{}", *cause);
    }

    void on_broken(ProcessName sender, int error) override { connection_to(sender).note_error(error); }

    Secret secret_{os::random_bits(), os::random_bits()};
    Site site_;
    Intake intake_;
    std::map<ProcessName, Connection> connections_;
    std::list<ProcessName> dropped_;
    unsigned rounds_ = 0;
};

} // namespace

std::unique_ptr<Transport> open_network(ProcessName self, runtime::Modex& modex) {
    const Quarantine quarantine;
    if (!Library::get())
        fail(ErrorClass::other, "TUTTI_TRANSPORTS asks for ofi, but libfabric.so.1 cannot be loaded on {}",
             os::host_name());
    Info provider = best_provider();
    if (!provider) {
        const char* wanted = std::getenv("FI_PROVIDER");
        fail(ErrorClass::other,
             "libfabric has no provider of reliable tagged messages on {}{}; `fi_info -t FI_EP_RDM -c FI_TAGGED` lists "
             "those that could serve",
             os::host_name(), wanted ? fmt::format(" that FI_PROVIDER={} allows", wanted) : "");
    }
    return std::make_unique<OfiTransport>(self, modex, std::move(provider));
}

std::unique_ptr<Transport> open_fast_network(ProcessName self, runtime::Modex& modex) {
    if (!has_fabric_device())
        return nullptr;
    const Quarantine quarantine;
    Info provider = Library::get() ? best_provider() : nullptr;
    if (!provider || !is_fast(provider->fabric_attr->prov_name))
        return nullptr;
    return std::make_unique<OfiTransport>(self, modex, std::move(provider));
}

} // namespace tutti::transport::ofi
