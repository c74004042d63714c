#pragma once

#include "transport/ofi/rdma/remote_access.hpp"

#include <optional>

namespace tutti::transport::ofi {

/// The endpoint to one peer: finds and greets it on first use, and holds each send until the provider is done with it.
class Connection final : public Endpoint, private Operation::Owner, private RemoteAccess::Listener {
public:
    Connection(Site& site, ProcessName peer) : Endpoint(site.capabilities), site_(site), peer_(peer) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    bool has_room() override;
    Posted send(Header header, std::span<const std::byte> payload, Haste haste) override;
    Posted lend(Header header, std::span<const std::byte> payload) override;
    Posted put(std::span<const std::byte> from, const Registration& local, RemoteAddress to,
               Completion& completion) override;
    Posted get(std::span<std::byte> to, const Registration& local, RemoteAddress from, Completion& completion) override;
    Posted atomic(const Atomic& atomic, RemoteAddress word, Completion& completion) override;
    Posted flush(Completion& completion) override;

    /// Goes on looking for the peer, or posts what the provider had no room for. False once no work is under way.
    bool attend();
    /// Asks why a busy connection has not moved. Gives the cause once it counts as lost, and closes it.
    std::optional<std::string> review(os::Deadline now);
    void note_error(int error) override;
    std::string describe() const;
    /// Why it could not be made, if the site has a fallback. No packet has then gone by it, and none will.
    const std::string& refusal() const { return refusal_; }
    /// For one that has not opened.
    void refuse(std::string cause);
    /// Stays busy until the peer has said farewell or has ended, but no longer than a delivery could take.
    void await_farewell();
    void say_farewell();
    void note_farewell() { has_heard_farewell_ = true; }
    /// Asks the registry.
    bool has_peer_ended();
    /// For a peer that has ended or is lost. From now on packets are discarded.
    void close();
    /// Closes it, and cancels its puts, gets and atomics.
    void lose();
    /// Whether the provider and the site have let go of a connection, so that it may be destroyed.
    bool is_idle() const { return !has_any_posted() && !is_busy_; }

private:
    enum class Stage : std::uint8_t { unused, seeking, greeting, open, broken, refused, closed };

    bool has_any_posted() const { return posted_ > 0 || (access_ && !access_->is_idle()); }
    /// Null unless it is open.
    RemoteAccess* access();
    void on_movement() override;
    void mark_busy();
    void seek();
    void send_frame(FrameKind kind, Header header, std::span<const std::byte> payload);
    void post_waiting();
    void release(Operation& operation);
    void on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) override;

    Site& site_;
    ProcessName peer_;
    Contact contact_;
    fi_addr_t address_ = FI_ADDR_NOTAVAIL;
    Stage stage_ = Stage::unused;
    bool is_busy_ = false;
    int error_ = 0;
    int failed_greetings_ = 0;
    std::string refusal_;
    std::uint32_t sequence_ = 0;
    /// Sends that the provider has, and those that it has yet to take.
    int posted_ = 0;
    std::vector<Operation*> waiting_;

    std::unique_ptr<RemoteAccess> access_;

    bool owes_farewell_ = false;
    bool has_heard_farewell_ = false;
    std::optional<os::Deadline> awaits_farewell_until_;

    bool is_lending_ = false;
    Operation loan_;
    MemoryRegion loan_registration_;

    struct Stall {
        os::Deadline since;
        os::Clock::duration next_question;
        bool is_reported = false;
    };
    std::optional<Stall> stall_;
};

} // namespace tutti::transport::ofi
