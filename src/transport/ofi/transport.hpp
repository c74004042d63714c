#pragma once

#include "transport/ofi/connection.hpp"
#include "transport/ofi/intake.hpp"

#include <list>

namespace tutti::transport::ofi {

class OfiTransport final : public Transport, private Intake::Listener {
public:
    /// Opens an endpoint, and publishes where.
    OfiTransport(ProcessName self, runtime::Modex& modex, Plan plan);

    Capabilities capabilities() const override { return site_.capabilities; }
    Connection& endpoint_to(ProcessName peer) override;
    bool try_release(ProcessName peer, bool has_ended) override;
    void lose(ProcessName peer, Recipient& recipient) override;
    Registration register_memory(std::span<std::byte> memory, Access access) override {
        return site_.register_memory(memory, access);
    }
    bool poll(Recipient& recipient) override;
    bool has_backlog() const override { return !site_.busy.empty() || intake_.has_waiting(); }
    bool say_farewell() override;
    int arm() override { return site_.arm(); }

private:
    Connection& connection_to(ProcessName peer) { return connections_.try_emplace(peer, site_, peer).first->second; }
    bool try_erase(ProcessName peer);
    void review();
    void on_broken(ProcessName sender, int error) override { connection_to(sender).note_error(error); }
    void on_farewell(ProcessName sender) override { connection_to(sender).note_farewell(); }

    Site site_;
    Intake intake_;
    std::map<ProcessName, Connection> connections_;
    std::list<ProcessName> dropped_;
    unsigned rounds_ = 0;
};

} // namespace tutti::transport::ofi
