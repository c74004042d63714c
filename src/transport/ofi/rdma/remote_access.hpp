#pragma once

#include "base/intrusive_list.hpp"
#include "transport/ofi/site.hpp"

namespace tutti::transport::ofi {

/// The puts, gets and atomics to one peer, as Endpoint has them.
///
/// A large transfer goes as several pieces at once. A get's are striped over both rails. A put's are not, since its
/// data could then reach memory after a later packet on the other rail.
class RemoteAccess final : private Operation::Owner {
public:
    /// The connection that this belongs to.
    class Listener {
    public:
        virtual void on_movement() = 0;
        virtual void note_error(int error) = 0;

    protected:
        ~Listener() = default;
    };

    /// `address` is the peer's on the first rail.
    RemoteAccess(Site& site, const Contact& peer, fi_addr_t address, Listener& listener);
    RemoteAccess(const RemoteAccess&) = delete;
    RemoteAccess& operator=(const RemoteAccess&) = delete;
    ~RemoteAccess();

    Posted put(std::span<const std::byte> from, const Registration& local, RemoteAddress to, Completion& completion);
    Posted get(std::span<std::byte> to, const Registration& local, RemoteAddress from, Completion& completion);
    Posted atomic(const Atomic& atomic, RemoteAddress word, Completion& completion);
    Posted flush(Completion& completion);

    /// Posts what the provider had no room for. False once no work is under way.
    bool attend();
    /// Whether the provider has let go of all operations.
    bool is_idle() const { return posted_ == 0; }
    /// For a peer that is lost. An operation that has failed stays pending until then: the engine must know first.
    void cancel_all();

private:
    enum class Verb : std::uint8_t { put, get, atomic, flush };
    struct Transfer;

    struct Piece {
        /// It comes first, so its address is the piece's.
        Operation operation;
        Transfer* transfer = nullptr;
        Count offset = 0;
        std::size_t rail = 0;
    };

    struct Transfer {
        static constexpr std::size_t most_pieces = 8;

        Verb verb = Verb::flush;
        Atomic::Kind kind = Atomic::Kind::read;
        /// Null if nobody is to be told.
        Completion* completion = nullptr;
        RemoteAddress remote;
        /// The local memory is either registered or a bounce buffer, from which a result is copied.
        std::shared_ptr<Registrar::Regions> local;
        Operation* bounce = nullptr;
        void* result = nullptr;
        int unfinished = 0;
        ListLink<Transfer> link;
        std::array<Piece, most_pieces> pieces;
    };

    bool has_room() const;
    Transfer& begin(Verb verb, RemoteAddress remote, Completion* completion);
    Posted copy(Verb verb, std::span<std::byte> memory, const Registration& local, RemoteAddress remote,
                Completion& completion);
    void add_piece(Transfer& transfer, std::byte* data, Count offset, Count bytes, std::size_t rail);
    bool can_stripe(const Transfer& transfer) const;
    void post_waiting();
    int post(Piece& piece);
    bool is_elsewhere(const Piece& piece) const;
    void on_done(Operation& operation, std::size_t bytes, int error, Recipient& recipient) override;
    void finish(Transfer& transfer);
    Slots& slots_of(const Transfer& transfer) const;

    Site& site_;
    const Contact& peer_;
    Listener& listener_;
    /// The peer's on each rail.
    std::array<fi_addr_t, most_rails> addresses_;
    bool has_second_rail_failed_ = false;
    std::shared_ptr<ConnectedAtomics::Link> link_;

    /// The oldest comes first.
    IntrusiveList<Transfer, &Transfer::link> pending_;
    std::vector<std::unique_ptr<Transfer>> transfers_;
    std::vector<Transfer*> spare_;
    std::vector<Piece*> waiting_;
    std::vector<Piece*> failed_;
    int posted_ = 0;
    int atomics_pending_ = 0;
    bool is_cancelled_ = false;
};

} // namespace tutti::transport::ofi
