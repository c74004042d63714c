// Usage: simulation NODES RANKS_PER_NODE
// Starts a job on simulated nodes, in one process, and prints what that costs as NAME=VALUE. The daemons' routing,
// their shares of the launch, their caches and the registry are the product's own. Links and ranks are simulated: each
// rank publishes its contact data, and then reads that of the peers that peers_of() names.
#include "base/settings.hpp"
#include "base/text.hpp"
#include "coll/algorithms/binomial.hpp"
#include "coll/order.hpp"
#include "registry/replica.hpp"
#include "runtime/daemon_tree/branch.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>

namespace {

using namespace tutti;
using namespace tutti::runtime;
using registry::Action;
using registry::Verb;

constexpr JobId job = 1;
constexpr std::size_t contact_bytes = 128;
constexpr std::size_t plan_bytes = 8192;

struct Account {
    Count bytes_held = 0;
    Count messages = 0;
};

/// Whom memory that is allocated now belongs to; null for the simulation itself.
Account* payer = nullptr;

class Charge {
public:
    explicit Charge(Account* account) : before_(std::exchange(payer, account)) {}
    Charge(const Charge&) = delete;
    ~Charge() { payer = before_; }

private:
    Account* before_;
};

struct alignas(std::max_align_t) Receipt {
    Account* payer;
    std::size_t bytes;
};

/// Whom a rank meets on other nodes in an allreduce, a reduce and a broadcast, by the collectives' own schedules.
std::vector<int> peers_of(int rank, const coll::Hierarchy& nodes) {
    const coll::Role role = nodes.role_of(rank);
    if (!role.leads())
        return {};
    const int size = role.leaders.size();
    const int place = role.leaders.place();
    const coll::Tree tree(size);
    const coll::Binomial binomial(size, place, 0);
    std::set<int> places{tree.mate_of(place), binomial.parent()};
    for (int width = 1; width < tree.leaves() && tree.holder_of(tree.leaf_of(place)) == place; width *= 2)
        places.insert(tree.partner_of(place, width));
    for (int distance = binomial.farthest_child(); distance > 0; distance /= 2)
        places.insert(place + distance);
    places.erase(coll::nobody);
    std::vector<int> peers;
    std::ranges::transform(places, std::back_inserter(peers), [&](int other) { return role.leaders[other]; });
    return peers;
}

std::string contact_of(int rank) {
    return fmt::format("{:{}}", rank, contact_bytes);
}

class Cluster final : Carrier {
public:
    Cluster(int nodes, int ranks_per_node)
        : layout_({{.nodes = nodes, .ranks_per_node = ranks_per_node}}), accounts_(nodes), branches_(nodes) {}

    void run() {
        launch();
        for_each_rank([this](int rank) {
            ask(rank,
                {Action::create, {{job, rank}, registry::contact_key}, {registry::Type::bytes, contact_of(rank)}});
        });
        const coll::Hierarchy nodes = coll::Hierarchy::of(layout_).value();
        for_each_rank([&](int rank) {
            const std::vector<int> peers = peers_of(rank, nodes);
            most_peers_ = std::max(most_peers_, std::ssize(peers));
            for (const int peer : peers) {
                ask(rank, {Action::await, {{job, peer}, registry::contact_key}, {}, first_watch + peer});
                ++reads_;
            }
        });
        if (started_ranks_ != layout_.size() || contacts_received_ != reads_)
            fail(ErrorClass::intern, "{} of {} ranks started, and {} of {} reads were answered", started_ranks_,
                 layout_.size(), contacts_received_, reads_);
    }

    void print() const {
        const auto per_rank = [this](Count total) { return static_cast<double>(total) / layout_.size(); };
        const auto daemons = std::span(accounts_).subspan(1);
        Count bytes_held = 0;
        for (const Account& account : accounts_)
            bytes_held += account.bytes_held;
        fmt::print(
            "ranks={} reads_per_rank={:.1f} launch_messages={} messages_per_rank={:.1f} link_bytes_per_rank={:.0f} "
            "memory_per_rank={:.0f} root_messages_per_rank={:.1f} root_memory_per_rank={:.0f} "
            "largest_daemon_memory={} busiest_daemon_messages={} most_peers={}\n",
            layout_.size(), per_rank(reads_), launch_messages_, per_rank(messages_), per_rank(link_bytes_),
            per_rank(bytes_held), per_rank(accounts_[0].messages), per_rank(accounts_[0].bytes_held),
            std::ranges::max(daemons, {}, &Account::bytes_held).bytes_held,
            std::ranges::max(daemons, {}, &Account::messages).messages, most_peers_);
    }

private:
    static constexpr std::uint64_t command_ticket = 1;
    static constexpr std::uint64_t first_watch = 2;

    void open(const Posting& child, const std::vector<std::string>&) override { add_daemon(child.daemon); }

    void carry(DaemonId neighbour, const ControlMessage& control) override {
        const Charge charge(nullptr);
        link_bytes_ += std::ssize(in_flight_.emplace_back(neighbour, wire::encode(control)).second);
        ++messages_;
    }

    void add_daemon(DaemonId daemon) {
        const Charge charge(&accounts_.at(daemon));
        branches_.at(daemon) = std::make_unique<Branch>(daemon, shape_, static_cast<Carrier&>(*this));
    }

    void launch() {
        Launch launch{.outline = {.layout = layout_}, .agent = {"ssh"}, .orders = std::string(plan_bytes, 'x')};
        for (int node = 0; node < layout_.node_count(); ++node)
            launch.postings.push_back({node, node, fmt::format("node{:04}", node)});
        add_daemon(root_daemon);
        act(root_daemon, [&](Branch& root) {
            replica_.add_job(job, layout_.size());
            root.send(every_daemon, Topic::launch, job, launch);
        });
        deliver_all();
        launch_messages_ = messages_;
    }

    /// One rank of each node takes its turn at a time.
    void for_each_rank(const std::function<void(int)>& step) {
        for (int slot = 0; slot < layout_.size_of(0); ++slot) {
            for (int node = 0; node < layout_.node_count(); ++node)
                step(layout_.rank_at(node, slot));
            deliver_all();
        }
    }

    void ask(int rank, const registry::Operation& operation) {
        const DaemonId daemon = layout_.node_of(rank);
        const Request request{tree_wide_id(daemon, 1 + layout_.slot_of(rank)),
                              {job, rank},
                              {Verb::command, command_ticket, wire::encode(registry::Command{operation})}};
        act(daemon, [&](Branch& branch) { branch.send(root_daemon, Topic::request, job, request); });
    }

    void deliver_all() {
        for (; !in_flight_.empty(); in_flight_.pop_front()) {
            const auto& [daemon, bytes] = in_flight_.front();
            ++accounts_.at(daemon).messages;
            act(daemon, [&bytes = bytes](Branch& branch) { branch.route(wire::decode<ControlMessage>(bytes)); });
        }
    }

    void act(DaemonId daemon, const std::function<void(Branch&)>& action) {
        const Charge charge(&accounts_.at(daemon));
        Branch& branch = *branches_.at(daemon);
        action(branch);
        while (const std::optional<ControlMessage> control = branch.take())
            receive(branch, *control);
    }

    void receive(Branch& branch, const ControlMessage& control) {
        if (control.topic == Topic::launch) {
            const auto launch = wire::decode<Launch>(control.body);
            if (launch.orders.size() == plan_bytes && launch.postings.at(0).daemon == branch.self())
                started_ranks_ += launch.outline.layout.size_of(launch.postings[0].node);
        } else if (control.topic == Topic::request) {
            const auto [client, process, message] = wire::decode<Request>(control.body);
            const auto found = replica_.execute({client, process}, wire::decode<registry::Command>(message.body));
            branch.answer(client, {Verb::reply, message.ticket, wire::encode(found)});
        } else if (const auto [client, message] = wire::decode<Answer>(control.body); message.verb == Verb::event) {
            const auto peer = static_cast<int>(message.ticket - first_watch);
            contacts_received_ += wire::decode<registry::Event>(message.body).value.data == contact_of(peer);
        }
    }

    Layout layout_;
    Shape shape_{static_cast<int>(settings().launch_fanout)};
    std::vector<Account> accounts_;
    std::vector<std::unique_ptr<Branch>> branches_;
    registry::Replica replica_{
        [this](std::uint64_t client, const auto& message) { branches_[root_daemon]->answer(client, message); }};
    std::deque<std::pair<DaemonId, std::string>> in_flight_;
    Count messages_ = 0;
    Count launch_messages_ = 0;
    Count link_bytes_ = 0;
    Count started_ranks_ = 0;
    Count reads_ = 0;
    Count most_peers_ = 0;
    Count contacts_received_ = 0;
};

} // namespace

// NOLINTBEGIN(cppcoreguidelines-no-malloc): the allocator itself
void* operator new(std::size_t bytes) {
    auto* receipt = static_cast<Receipt*>(std::malloc(sizeof(Receipt) + bytes));
    if (!receipt)
        throw std::bad_alloc();
    *receipt = {payer, bytes};
    if (payer)
        payer->bytes_held += static_cast<Count>(bytes);
    return receipt + 1;
}

void operator delete(void* memory) noexcept {
    if (!memory)
        return;
    Receipt* receipt = static_cast<Receipt*>(memory) - 1;
    if (receipt->payer)
        receipt->payer->bytes_held -= static_cast<Count>(receipt->bytes);
    std::free(receipt);
}
// NOLINTEND(cppcoreguidelines-no-malloc)

void operator delete(void* memory, std::size_t) noexcept {
    operator delete(memory);
}

int main(int argc, char** argv) try {
    const int nodes = argc == 3 ? parse_integer<int>(argv[1]).value_or(0) : 0;
    const int ranks_per_node = argc == 3 ? parse_integer<int>(argv[2]).value_or(0) : 0;
    if (nodes < 2 || ranks_per_node < 2 || Count{nodes} * ranks_per_node > INT32_MAX / 2)
        fail(ErrorClass::arg, "give the number of nodes and of ranks on each, at least 2 of both");
    Cluster cluster(nodes, ranks_per_node);
    cluster.run();
    cluster.print();
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "simulation: {}\n", error.what());
    return 1;
}
