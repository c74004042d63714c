// Plays a peer on a network, to an engine with transfers under way and to what is built on it.
#include "base/wire.hpp"
#include "datatype/constructors.hpp"
#include "datatype/serial.hpp"
#include "engine/channel.hpp"
#include "fault/ulfm/agreement.hpp"
#include "mpi/comm/setup_context.hpp"
#include "rma/emulation/target_handler.hpp"
#include "runtime/job.hpp"
#include "target.hpp"
#include "transport/tcp/frame_reader.hpp"
#include "vmpi/stream_protocol.hpp"

namespace tutti::fuzz {
namespace {

using engine::Header;
using engine::Notice;
using engine::PacketKind;

constexpr engine::ContextId context_id = 5;
/// For those that open a context themselves.
constexpr engine::ContextId reading_id = 6;
constexpr engine::ContextId writing_id = 7;
constexpr transport::Capabilities as_tcp{transport::tcp::largest_packet, transport::tcp::largest_loan};
constexpr Count buffer_bytes = 256;
constexpr Index first_token = Pool<Notice>::reserved;

/// Delivers one stream of frames, a little in each round of progress, and takes a few packets in return.
class Stranger final : public transport::Transport, public transport::Endpoint {
public:
    /// The engine keeps it.
    static Stranger& install(std::string_view stream) {
        auto* stranger = new Stranger(stream);
        engine::Channel& channel = engine::main_channel();
        channel.network_.reset(stranger);
        channel.peers_.insert(stranger->name_.bits(), new engine::Peer(channel, stranger->name_, *stranger));
        return *stranger;
    }

    ProcessName name() const { return name_; }
    engine::MatchQueues& queues() const { return context_->queues(name_); }

    void play() {
        while (engine::progress()) {
        }
        if (refusal_)
            std::rethrow_exception(refusal_);
    }

private:
    explicit Stranger(std::string_view stream) : Endpoint(as_tcp), stream_(std::as_bytes(std::span(stream))) {}

    bool poll(transport::Recipient& recipient) override {
        const std::size_t bytes = refusal_ ? 0 : std::min(stream_.size(), sizeof(transport::tcp::Frame));
        try {
            reader_.consume(stream_.first(bytes), recipient);
        } catch (const Error&) {
            refusal_ = std::current_exception();
        }
        stream_ = stream_.subspan(bytes);
        return bytes > 0;
    }

    bool has_room() override { return room_ > 0; }
    engine::Posted send(Header header, std::span<const std::byte> payload, engine::Haste /*haste*/) override {
        return lend(header, payload);
    }
    engine::Posted lend(Header /*header*/, std::span<const std::byte> payload) override {
        if (!has_room())
            return engine::Posted::retry;
        text_of(payload);
        --room_;
        return engine::Posted::done;
    }

    transport::Capabilities capabilities() const override { return as_tcp; }
    Endpoint& endpoint_to(ProcessName /*peer*/) override { return *this; }
    bool try_release(ProcessName /*peer*/, bool /*has_ended*/) override { return true; }
    void lose(ProcessName /*peer*/, transport::Recipient& /*recipient*/) override {}
    bool has_backlog() const override { return false; }
    /// A wait for more than the stream holds would last for ever.
    int arm() override { std::_Exit(refused_status); }

    ProcessName name_{runtime::Job::current().self().job, 1};
    engine::OpenContext context_{context_id};
    transport::tcp::FrameReader reader_{name_};
    std::span<const std::byte> stream_;
    std::exception_ptr refusal_;
    int room_ = 32;
};

std::string packet(PacketKind kind, int tag, const std::string& payload, engine::ContextId id = context_id) {
    return bytes_of(transport::tcp::Frame({id, tag, 0, kind}, payload.size())) + payload;
}

std::string packet(PacketKind kind, int tag, const Notice& notice) {
    return packet(kind, tag, bytes_of(notice));
}

std::string clear_to_send(const Notice& notice, Count end) {
    return packet(PacketKind::cts, 0, bytes_of(notice), static_cast<engine::ContextId>(end));
}

datatype::DatatypeRef every_other_word() {
    return datatype::strided(buffer_bytes / 16, 1, 16, datatype::type_of(datatype::Element::int64));
}

/// The transfers below outlive the input, as does all else in its process.
engine::Payload new_payload(bool has_gaps) {
    auto* memory = new std::byte[buffer_bytes]();
    if (!has_gaps)
        return {memory, buffer_bytes};
    return datatype::Buffer{memory, 1, (new datatype::DatatypeRef(every_other_word()))->get()};
}

std::string request(rma::Verb verb, datatype::Operation operation, Count bytes, const std::string& type = "") {
    const rma::Request head{8,    bytes,     static_cast<std::uint32_t>(type.size()),
                            verb, operation, datatype::Element::int64};
    return packet(PacketKind::whole, rma::tag::request, bytes_of(head) + std::string(head.operand_bytes(), '\1')) +
           (type.empty() ? "" : packet(PacketKind::whole, rma::tag::attachment, type));
}

} // namespace

// Receives are posted for tags 0 and 1, and two sends are announced.
Inputs packet_seeds() {
    using enum PacketKind;
    const std::string piece(16, 'x');
    const auto eager = [&](int tag) {
        return packet(begin, tag, Notice{32}) + packet(more, tag, piece) + packet(more, tag, piece);
    };
    const auto announced = [&](int tag) { return packet(rts, tag, Notice{32, 9}) + packet(data, first_token, piece); };
    const std::string ballot = wire::encode(fault::Ballot{7, {0}, {0, 2}});
    return {
        packet(agreement, 0, ballot) + packet(agreement, 2, ballot),
        packet(whole, 0, piece) + eager(1) + packet(whole, 2, piece) + eager(3),
        announced(0) + packet(data, first_token, piece) + announced(1) + packet(get_rest, 0, Notice{0, 0, first_token}),
        packet(rts, 2, Notice{32, 9}) + packet(withdraw, 2, Notice{0, 9}) + packet(congestion, 1, Notice{}),
        packet(rts, 0, Notice{32, 9}) + packet(put_done, 0, Notice{16, 0, first_token}) +
            packet(data, first_token, piece),
        packet(get_done, 0, Notice{0, first_token}) + clear_to_send(Notice{16, first_token + 1, 9}, buffer_bytes / 2),
        clear_to_send(Notice{0, first_token, 9}, buffer_bytes) + packet(withdrawn, 0, Notice{0, first_token + 1}) +
            packet(revoke, 0, Notice{})};
}

void deliver_packets(std::string_view bytes) {
    Stranger& stranger = Stranger::install(bytes);
    for (const int tag : {0, 1}) {
        (new engine::Receive)->start(stranger.queues(), tag, new_payload(tag == 1));
        (new engine::Send)->start(stranger.queues(), tag, new_payload(tag == 1), engine::SendMode::synchronous);
    }
    stranger.play();
    for (const bool has_gaps : {false, true})
        (new engine::Receive)->start(stranger.queues(), engine::any_tag, new_payload(has_gaps));
    stranger.play();
}

Inputs rma_request_seeds() {
    using enum datatype::Operation;
    using rma::Verb;
    const std::string column = text_of(datatype::serialise(*every_other_word()));
    return {request(Verb::put, replace, 16) + request(Verb::get, no_op, 16),
            request(Verb::lock, no_op, 0) + request(Verb::update, sum, 8) + request(Verb::unlock, no_op, 0),
            request(Verb::fetch_and_update, sum, 16) + request(Verb::compare_and_swap, replace, 8),
            request(Verb::put, replace, 24, column),
            request(Verb::get, no_op, buffer_bytes / 2, column),
            request(Verb::fetch_and_update, no_op, buffer_bytes / 2, column)};
}

void serve_rma_requests(std::string_view bytes) {
    Stranger& stranger = Stranger::install(bytes);
    auto* locks = new rma::Locks();
    auto* home = new rma::Home{0, new std::byte[2 * buffer_bytes](), {}, {{locks, 1}, locks}};
    home->ranges.add(0, 2 * buffer_bytes);
    new rma::TargetHandler(*home, stranger.queues(), 1);
    stranger.play();
}

Inputs stream_seeds() {
    using enum PacketKind;
    const std::string blocks = packet(whole, vmpi::block_tag, "one", reading_id) +
                               packet(whole, vmpi::block_tag, std::string(16, 'x'), reading_id);
    const std::string end = packet(whole, vmpi::end_tag, bytes_of(vmpi::StreamTotals{2, 1}), reading_id);
    const std::string credit = packet(whole, vmpi::credit_tag, "", writing_id);
    const std::string farewell = packet(whole, vmpi::farewell_tag, "", writing_id);
    return {blocks + end + credit + farewell, credit + end + blocks + credit + farewell};
}

/// Reads one stream to its end, and writes another.
void run_streams(std::string_view bytes) {
    const ProcessName other = Stranger::install(bytes).name();
    auto& reader = *new vmpi::StreamReader({other}, {reading_id, 16, 2});
    auto& writer = *new vmpi::StreamWriter(other, {writing_id, 16, 2}, vmpi::WhenFull::wait);
    for (int blocks = 0; blocks < 3; ++blocks)
        writer.write({});
    while (const auto block = reader.next())
        text_of(block->data);
    reader.close();
    writer.close();
}

Inputs outcome_seeds() {
    const std::string outcome = wire::encode(ErrorClass::success, "result");
    return {bytes_of(Count{std::ssize(outcome)}) + outcome};
}

/// The root sends a length, and then the rest.
void share_outcome(std::string_view bytes) {
    const std::string length(bytes.substr(0, sizeof(Count)));
    const std::string stream = packet(PacketKind::whole, 0, length, reading_id) +
                               packet(PacketKind::whole, 0, std::string(bytes.substr(length.size())), reading_id);
    const engine::ProcessSet both({Stranger::install(stream).name(), runtime::Job::current().self()});
    mpi::SetupContext(reading_id, nullptr).share(both, 0, {});
}

Inputs ring_offer_seeds() {
    return {bytes_of(transport::shm::RingOffer{memory::SharedArena::first_offset(), 128 * kib})};
}

/// Both ends of the queue and of its data area must be there.
void open_offered_ring(std::string_view bytes) {
    auto arena = memory::SharedArena::create(0);
    arena.allocate(mib);
    transport::shm::ShmEndpoint& peer = engine::main_channel().shm().endpoint_to(runtime::Job::current().self());
    peer.open_ring(transport::Packet{{}, std::as_bytes(std::span(bytes))}.body<transport::shm::RingOffer>(), arena);
    const transport::shm::QueueView ring = peer.ring().view_;
    text_of(std::as_bytes(std::span(ring.queue, 1)));
    *ring.data_at(0) = *ring.data_at(UINT32_MAX);
}

} // namespace tutti::fuzz
