#include "transport/ofi/transport.hpp"

#include "base/wire.hpp"
#include "transport/ofi/demands.hpp"

namespace tutti::transport::ofi {
namespace {

/// Only so many rounds of progress read the clock.
constexpr unsigned rounds_per_review = 64;
/// Other senders may never let the queue run dry.
constexpr int most_polls_for_last_words = 1024;

} // namespace

OfiTransport::OfiTransport(ProcessName self, runtime::Modex& modex, Plan plan)
    : site_(self, modex, std::move(plan)), intake_(site_.port, site_.secret, *this) {
    modex.publish(Site::component(), wire::encode(site_.contact()));
}

Connection& OfiTransport::endpoint_to(ProcessName peer) {
    dropped_.remove(peer);
    return connection_to(peer);
}

/// To remove the address of a living peer could lose its packets, so a connection stays until its peer has ended.
/// Each call looks at two earlier ones, which keeps up with the new.
bool OfiTransport::try_release(ProcessName peer, bool /*has_ended*/) {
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

void OfiTransport::lose(ProcessName peer, Recipient& recipient) {
    for (int polls = 0; polls < most_polls_for_last_words && site_.port.poll(recipient);)
        ++polls;
    connection_to(peer).lose();
    intake_.abandon(peer);
}

bool OfiTransport::poll(Recipient& recipient) {
    const bool moved = site_.poll(recipient);
    intake_.post_waiting();
    if (site_.busy.empty())
        return moved;
    if (++rounds_ % rounds_per_review == 0)
        review();
    return std::erase_if(site_.busy, [](Connection* connection) { return !connection->attend(); }) > 0 || moved;
}

/// Another job has parted from this one while both went on polling.
bool OfiTransport::say_farewell() {
    site_.registrar.cache().clear();
    if (!demands_of(site_.port.provider()).completes_early)
        return false;
    for (auto& [peer, connection] : connections_)
        if (peer.job == site_.self.job)
            connection.await_farewell();
    for (const ProcessName sender : intake_.senders())
        if (sender.job == site_.self.job)
            connection_to(sender).say_farewell();
    return true;
}

bool OfiTransport::try_erase(ProcessName peer) {
    Connection& connection = connection_to(peer);
    if (!connection.is_idle() || !connection.has_peer_ended())
        return false;
    connection.close();
    intake_.forget(peer);
    return connections_.erase(peer) > 0;
}

void OfiTransport::review() {
    const os::Deadline now = os::Clock::now();
    for (Connection* connection : site_.busy)
        if (const std::optional<std::string> cause = connection->review(now))
            fail(ErrorClass::proc_aborted, "{}", *cause);
}

} // namespace tutti::transport::ofi
