// The table of targets. A new decoder of bytes from another process gets a row.
#include "base/wire.hpp"
#include "datatype/buffer.hpp"
#include "datatype/constructors.hpp"
#include "datatype/serial.hpp"
#include "launcher/options/rank_options.hpp"
#include "launcher/supervision/census.hpp"
#include "mpi/check/notes.hpp"
#include "mpi/comm/introduction.hpp"
#include "mpi/dynamic/birth.hpp"
#include "mpi/dynamic/join.hpp"
#include "registry/replica.hpp"
#include "runtime/daemon_tree/branch.hpp"
#include "runtime/dynamic/port_name.hpp"
#include "runtime/dynamic/tunnel.hpp"
#include "runtime/hang/report.hpp"
#include "runtime/modex.hpp"
#include "runtime/pmi/census.hpp"
#include "runtime/pmi/pmi_message.hpp"
#include "runtime/process_table.hpp"
#include "runtime/world.hpp"
#include "target.hpp"
#include "transport/ofi/frame.hpp"
#include "transport/tcp/connection.hpp"
#include "transport/tcp/frame_reader.hpp"
#include "vmpi/census.hpp"

#include <sys/socket.h>
#include <unistd.h>

namespace tutti::fuzz {
namespace {

using namespace runtime;
using registry::Action;
using registry::Value;
using wire::encode;

constexpr ProcessName someone{7, 1};

/// A broken promise is no Error.
void require(bool holds) {
    if (!holds)
        throw std::logic_error("the decoder accepted what it should have refused");
}

template <typename T>
void decode_record(std::string_view bytes) {
    const std::string again = encode(wire::decode<T>(bytes));
    require(again.size() == bytes.size());
}

Inputs command_seeds() {
    const registry::Key key{someone, "key"};
    const Value one = Value::of_integer(1);
    return {encode(registry::Command{{Action::subscribe, {{registry::any_job, registry::any_rank}, "k"}, {}, 1},
                                     {Action::trigger, key, Value::of_integer(2), 2},
                                     {Action::put, key, one},
                                     {Action::add, key, one},
                                     {Action::get, key},
                                     {Action::erase, key}}),
            encode(registry::Command{{Action::await, key, {}, 3},
                                     {Action::create, {{7, registry::whole_job}, "key"}, Value::of_real(1)},
                                     {Action::list, {{7, registry::any_rank}, ""}},
                                     {Action::cancel, key, {}, 3},
                                     {Action::clean, {someone}}})};
}

void execute_command(std::string_view bytes) {
    registry::Replica replica([](std::uint64_t /*client*/, const registry::Message& /*message*/) {});
    replica.add_job(someone.job, 2);
    replica.execute({1, someone}, wire::decode<registry::Command>(bytes));
    replica.drop_client(1);
    replica.end({someone.job, registry::any_rank});
    require(replica.bytes_held() == 0);
}

void read_event(std::string_view bytes) {
    const Value value = wire::decode<registry::Event>(bytes).value;
    value.type == registry::Type::real ? (void)value.real() : (void)value.integer();
}

void read_channel(std::string_view bytes) {
    registry::MessageStream channel(socket_with(bytes));
    for (channel.fill(); channel.take();) {
    }
}

Inputs port_name_seeds() {
    const os::Contact listener{"", "", {{{std::string(4, '\2')}, 80}, {{std::string(16, '\1')}, 81}}, {1, 2}, {3, 4}};
    return {PortName{1, 2, 3}.text(), PortName{1, 2, 3, listener}.text()};
}

void parse_port_name(std::string_view text) {
    require(PortName::parse(text).text() == text);
}

void draw_wait_state(std::string_view bytes) {
    auto wait_state = wire::decode<WaitState>(bytes);
    wait_state.site.file.clear(); // No file is to be opened.
    const std::string line = draw_groups({{wait_state, {0}}});
    require(line.rfind('\n') == 0);
}

void walk_layout(std::string_view bytes) {
    const Layout layout = wire::decode<foreign::Census>(bytes).layout;
    if (layout.is_sound(most_ranks))
        for (const int rank : {0, layout.size() / 2, layout.size() - 1})
            require(layout.rank_at(layout.node_of(rank), layout.slot_of(rank)) == rank);
}

Inputs message_seeds() {
    const Launch launch{{.layout = Layout::on_one_node(2)}, {{1, 0, "a"}, {3, 1, "b"}, {7, 2, "c"}}, {"ssh"}, "orders"};
    const registry::Message asked{registry::Verb::command, 1,
                                  encode(registry::Command{{Action::await, {someone, "key"}, {}, 2}})};
    const registry::Message heard{registry::Verb::event, 1,
                                  encode(registry::Event{{someone, "key"}, Value::of_integer(1)})};
    return {encode(std::vector<ControlMessage>{{Topic::launch, root_daemon, every_daemon, someone.job, encode(launch)},
                                               {Topic::stream_open, root_daemon, 4},
                                               {Topic::retire, root_daemon, every_daemon, someone.job}}),
            encode(std::vector<ControlMessage>{
                {Topic::request, 3, root_daemon, 0, encode(Request{tree_wide_id(3, 1), someone, asked})},
                {Topic::answer, root_daemon, 1, 0, encode(Answer{tree_wide_id(1, 0), heard})}})};
}

/// As daemon 1 of a binary tree of daemons, whose neighbours only listen.
void route_messages(std::string_view bytes) {
    struct Nobody final : Carrier {
        void open(const Posting& /*child*/, const std::vector<std::string>& /*agent*/) override {}
        void carry(DaemonId /*neighbour*/, const ControlMessage& /*control message*/) override {}
    } nobody;
    Branch branch(1, {2}, nobody);
    for (const ControlMessage& control : wire::decode<std::vector<ControlMessage>>(bytes))
        branch.route(control);
}

/// A record that starts out valid.
template <typename T>
constexpr Target plain_record(const char* name) {
    return {name, [] { return Inputs{encode(T{})}; }, decode_record<T>};
}

template <foreign::PmiVersion version>
Inputs pmi_seeds() {
    return {foreign::encode({"get_result", {{"rc", "0"}, {"value", "a;b"}}}, version) +
            foreign::encode({"barrier_out", {{"rc", "-1"}}}, version)};
}

template <foreign::PmiVersion version>
void read_pmi(std::string_view bytes) {
    while (const auto message = foreign::take_message(bytes, version))
        message->number("rc");
}

Inputs group_seeds() {
    const ProcessTable table(someone, 4, Platform::here());
    return {table.pack(std::vector<ProcessName>{{7, 0}, {7, 1}, {7, 3}}),
            table.pack(std::vector<ProcessName>{{7, 1}, {7, 0}})};
}

void unpack_group(std::string_view bytes) {
    ProcessTable table({8, 0}, 1, Platform::here());
    const mpi::Members group = mpi::unpack_group(table, bytes);
    for (const int rank : {0, group->size() - 1})
        require(group->size() == 0 || group->rank_of((*group)[rank]) == rank);
}

Inputs introduction_seeds() {
    return {mpi::introduce(engine::ProcessSet(Job::current().self(), 1, 1), 5)};
}

void swap_introduction(std::string_view bytes) {
    mpi::swap_introductions(engine::ProcessSet(Job::current().self(), 1, 1),
                            [&](const std::string& /*own*/) { return std::string(bytes); });
}

Inputs datatype_seeds() {
    using namespace datatype;
    const Datatype& real = type_of(Element::float64);
    const DatatypeRef column = strided(20, 1, 24, real);
    Builder record;
    record.append(-16, 1, real);
    record.append(8, 2, *column);
    record.append(2000, 3, real);
    const DatatypeRef nested = strided(3, 1, 4096, *std::move(record).finish());
    return {text_of(serialise(real)), text_of(serialise(*contiguous(4, real))), text_of(serialise(*column)),
            text_of(serialise(*nested)), text_of(serialise(*resized(type_of(Element::short_int), -4, 16)))};
}

/// A type must stay within the bounds that it gives, since those are all that its user checks.
void pack_with_datatype(std::string_view bytes) {
    const auto type = datatype::deserialise(std::as_bytes(std::span(bytes)));
    const datatype::Range reach = type->reach(2);
    if (type->size() == 0 || type->size() > 64 * kib || reach.low < -mib || reach.high > mib)
        return;
    const std::vector<std::byte> memory(reach.high - reach.low);
    std::vector<std::byte> packed(2 * type->size());
    datatype::copy({datatype::displace(memory.data(), -reach.low), 2, type.get()},
                   datatype::raw_bytes(packed.data(), std::ssize(packed)));
}

Inputs contact_seeds() {
    const os::IpAddress v4{std::string("\x7f\0\0\1", 4)};
    return {encode(os::Contact{"host", "stack", {{v4, 80}, {{std::string(16, '\1')}, 81}}, {1, 2}, {3, 4}})};
}

/// It only ranks the places, and dials none.
void rank_places(std::string_view bytes) {
    const std::vector<os::Interface> own{{"a", {std::string(4, '\2')}, 24}, {"b", {std::string(16, '\1')}, 64}};
    for (const os::Listening& place : os::places_to_try(wire::decode<os::Contact>(bytes), {.stack = "stack"}, own))
        place.address.text();
}

struct Sink final : transport::Recipient {
    void deliver(ProcessName /*from*/, const transport::Packet& packet) override { text_of(packet.payload); }
    std::byte* landing_place(transport::Header /*header*/, std::size_t /*bytes*/) override { return nullptr; }
};

void shake_hands(std::string_view bytes) {
    os::SocketSet sockets;
    os::Handshake handshake(sockets, socket_with(bytes));
    while (handshake.error == 0)
        if (const auto body = handshake.hear({1, 2}, wire::encode(transport::tcp::Greeting{}).size()))
            return static_cast<void>(wire::decode<transport::tcp::Greeting>(*body));
    throw Error(ErrorClass::other, std::to_string(handshake.error));
}

/// The pieces have every length from 1 up.
void read_frames(std::string_view bytes) {
    Sink sink;
    transport::tcp::FrameReader reader(someone);
    for (std::size_t piece = 1; !bytes.empty(); bytes.remove_prefix(std::min(piece++, bytes.size())))
        reader.consume(std::as_bytes(std::span(bytes.substr(0, piece))), sink);
}

const mpi::check::Pattern pairs = {{{datatype::Element::float64, 1}, {datatype::Element::int32, 1}}, false};

void match_description(std::string_view bytes) {
    if (const auto difference = compare(mpi::check::decode_description(bytes).pattern, pairs, INT64_MAX))
        mpi::check::plural_of(difference->sent);
}

Inputs birth_seeds() {
    return {encode(mpi::Birth{5, {7, 2, "", {ErrorClass::success, ErrorClass::success, ErrorClass::spawn}}}),
            encode(mpi::Birth{5, {0, 0, "why", {ErrorClass::spawn}}})};
}

void hear_of_birth(std::string_view bytes) {
    if (const SpawnResult result = mpi::Birth::decode(bytes).result; result.job != 0)
        require(engine::ProcessSet({result.job, 0}, 1, result.size).rank_of({result.job, result.size - 1}) >= 0);
}

void swap_over_socket(std::string_view bytes) {
    os::Descriptor other_end;
    mpi::swap_over(socket_with(bytes, &other_end).get(), "ours");
}

Inputs partition_seeds() {
    return {encode(vmpi::Census{{{"a", "a.out", "a.out -v", {0, 1, 2, 3}}}, 4, "tool", "0.25"}),
            encode(vmpi::Census{{{"a", "a.out", "", {0, 2}}, {"b", "b.out", "", {1, 3}}}})};
}

void divide_job(std::string_view bytes) {
    vmpi::Census census = vmpi::decode_census(bytes, 0, 4);
    vmpi::split_for_trampoline(census);
    for (const int rank : {0, 1, 2, 3})
        require(std::ranges::count_if(census.partitions, [&](const vmpi::Partition& partition) {
                    return std::ranges::binary_search(partition.ranks, rank);
                }) == 1);
}

const Target table[] = {
    {"wire",
     [] {
         return Inputs{encode(std::vector<std::vector<std::string>>{{"a", ""}, {}, {"bc"}})};
     },
     decode_record<std::vector<std::vector<std::string>>>},
    {"registry_channel",
     [] {
         return Inputs{
             encode(registry::Verb::hello, std::uint64_t{9}, "body", registry::Verb::reply, std::uint64_t{9}, "")};
     },
     read_channel},
    {"registry_hello", [] { return Inputs{encode(registry::Hello{.process = someone})}; },
     decode_record<registry::Hello>},
    {"registry_command", command_seeds, execute_command},
    {"registry_event",
     [] {
         return Inputs{encode(registry::Event{{someone, "key"}, Value::of_integer(1)})};
     },
     read_event},
    {"registry_refusal",
     [] {
         return Inputs{encode(registry::Refusal{ErrorClass::quota, "full"})};
     },
     decode_record<registry::Refusal>},
    {"spawn_request",
     [] {
         return Inputs{encode(JobPlan{.programs = {{"a.out", {"-v"}}}, .directory = "/", .environment = {"A=1"}})};
     },
     decode_record<JobPlan>},
    {"rank_options",
     [] {
         return Inputs{encode(launcher::RankOptions{.binding = {.cores = {1, 2}}, .tools = {{0, {"gdb"}}}})};
     },
     decode_record<launcher::RankOptions>},
    {"abort_request",
     [] {
         return Inputs{encode(Abort{3, "why"})};
     },
     decode_record<Abort>},
    {"publication",
     [] {
         return Inputs{encode(Publication{"service", "port"})};
     },
     decode_record<Publication>},
    {"job_description", [] { return Inputs{encode(JobDescription{.job = 7, .ranks = {RankDescription{}}})}; },
     decode_record<JobDescription>},
    {"port_name", port_name_seeds, parse_port_name},
    {"world",
     [] {
         return Inputs{world_text(someone.job, {0, 4})};
     },
     [](std::string_view text) {
         require(parse_world(text, someone).value_or(RankRange{0, 1}).size > 0);
     }},
    {"wait state",
     [] {
         return Inputs{encode(WaitState{"MPI_Recv", "tag=7", {"a.out", 16}, "polling", "hint", {7, 8}})};
     },
     draw_wait_state},
    {"census",
     [] {
         return Inputs{encode(foreign::Census{7, Layout::of(std::array{0, 0, 1, 1, 0, 0, 1, 1, 2})})};
     },
     walk_layout},
    {"census_arrival",
     [] {
         return Inputs{encode(foreign::Arrival{1, 2, 3, "host"})};
     },
     decode_record<foreign::Arrival>},
    {"daemon_messages", message_seeds, route_messages},
    {"daemon_census", [] { return Inputs{encode(launcher::Census{.jobs = {{}}, .ranks = {{}}})}; },
     decode_record<launcher::Census>},
    plain_record<launcher::Welcome>("daemon_welcome"),
    plain_record<launcher::Exit>("daemon_exit"),
    plain_record<launcher::LostDaemon>("daemon_dead_rank"),
    plain_record<launcher::DeadlockProbe>("daemon_deadlock_probe"),
    plain_record<Tunnel>("tunnel"),
    plain_record<os::ListeningLimits>("listener_limits"),
    {"pmi1", pmi_seeds<foreign::PmiVersion::one>, read_pmi<foreign::PmiVersion::one>},
    {"pmi2", pmi_seeds<foreign::PmiVersion::two>, read_pmi<foreign::PmiVersion::two>},
    // A few bytes may rightly name a million processes.
    {"group", group_seeds, unpack_group, true, 1024 * mib},
    {"introduction", introduction_seeds, swap_introduction},
    {"datatype", datatype_seeds, pack_with_datatype},
    {"modex_batch",
     [] {
         return Inputs{encode(Modex::Batch{{{"transport", "tcp", 1}, "data"}, {}})};
     },
     decode_record<Modex::Batch>},
    {"spawn_birth", birth_seeds, hear_of_birth},
    {"join_preamble", [] { return Inputs{encode(mpi::Preamble{.length = 6}) + "theirs"}; }, swap_over_socket, true},
    // A text may rightly have 256 MiB.
    {"rendezvous_outcome", outcome_seeds, share_outcome, true, 1024 * mib},
    {"ring_offer", ring_offer_seeds, open_offered_ring, true},
    {"ofi_contact",
     [] {
         return Inputs{encode(transport::ofi::Contact{"host", "tcp", "address", {1, 2}})};
     },
     decode_record<transport::ofi::Contact>},
    {"ofi_frames", fabric_seeds, take_fabric_frames},
    {"tcp_contact", contact_seeds, rank_places},
    {"tcp_handshake",
     [] {
         return Inputs{wire::encode(os::Secret{1, 2}) + wire::encode(transport::tcp::Greeting{someone})};
     },
     shake_hands},
    {"tcp_frames", packet_seeds, read_frames},
    // Each early eager message may rightly reserve a gibibyte.
    {"engine_packets", packet_seeds, deliver_packets, true, 8192 * mib},
    // And each order up to 4 GiB, for its type.
    {"rma_requests", rma_request_seeds, serve_rma_requests, true, 8192 * mib},
    {"check_description",
     [] {
         return Inputs{encode(mpi::check::Description{1, "MPI_Send", {"a.out", 16}, pairs})};
     },
     match_description},
    {"vmpi_census", partition_seeds, divide_job},
    {"vmpi_stream", stream_seeds, run_streams, true, 8192 * mib},
    {"profiler_ring", trace_buffer_seeds, analyse_rings},
};

} // namespace

os::Descriptor socket_with(std::string_view bytes, os::Descriptor* other_end) {
    std::array<int, 2> ends{};
    require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
    auto writer = os::Descriptor::checked(ends[1], "make a socket");
    require(::write(writer.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    require(::shutdown(writer.get(), SHUT_WR) == 0);
    if (other_end)
        *other_end = std::move(writer);
    return os::Descriptor::checked(ends[0], "make a socket");
}

std::span<const Target> targets() {
    return table;
}

} // namespace tutti::fuzz
