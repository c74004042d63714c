#pragma once

#include "transport/ofi/frame.hpp"
#include "transport/ofi/port.hpp"
#include "transport/ofi/slots.hpp"

#include <map>

namespace tutti::transport::ofi {

/// Takes in the frames of all senders, discards those without the secret, and delivers each sender's in order.
class Intake final : private Operation::Owner {
public:
    /// Hears of a sender whose lent payload did not arrive, or that has finished.
    class Listener {
    public:
        virtual void on_broken(ProcessName sender, int error) = 0;
        virtual void on_farewell(ProcessName /*sender*/) {}

    protected:
        ~Listener() = default;
    };

    Intake(Port& port, const Secret& secret, Listener& listener);

    /// Posts the receives that the provider had no room for.
    void post_waiting();
    bool has_waiting() const { return !unposted_.empty(); }
    /// Delivers nothing more from a sender that has ended, and takes back its landing place.
    void abandon(ProcessName sender);
    /// The same for one from which nothing more can come.
    void forget(ProcessName sender);
    std::vector<ProcessName> senders() const;

private:
    class Sender final : private Operation::Owner {
    public:
        Sender(Intake& intake, ProcessName name) : intake_(intake), name_(name) {}

        void take(const Frame& frame, std::span<const std::byte> message, Recipient& recipient);
        void abandon();
        bool has_landing() const { return landing_ != nullptr; }

    private:
        /// A lent payload on its way. The sender's later frames wait for it.
        struct Landing {
            Operation receive;
            Header header;
            MemoryRegion registration;
            /// For a payload that has no place of its own.
            std::vector<std::byte> shelter;
        };

        void act_on(std::span<const std::byte> message, Recipient& recipient);
        void catch_up(Recipient& recipient);
        void await_loan(Header header, const Loan& loan, Recipient& recipient);
        void on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) override;

        Intake& intake_;
        ProcessName name_;
        std::uint32_t next_ = 0;
        bool is_abandoned_ = false;
        std::unique_ptr<Landing> landing_;
        std::map<std::uint32_t, std::vector<std::byte>> early_;
    };

    void post(Operation& receive);
    void on_done(Operation& slot, std::size_t bytes, int error, Recipient& recipient) override;

    Port& port_;
    Secret secret_;
    Listener& listener_;
    Slots slots_;
    std::vector<Operation*> unposted_;
    std::map<ProcessName, Sender> senders_;
};

} // namespace tutti::transport::ofi
