#include "mpi/check/leftovers.hpp"

#include "base/immortal.hpp"
#include "base/wire.hpp"
#include "coll/blocking.hpp"
#include "coll/tasks.hpp"
#include "coll/team.hpp"
#include "engine/liveness.hpp"
#include "engine/match/context.hpp"
#include "engine/progress/wait.hpp"
#include "engine/protocol/receive.hpp"
#include "mpi/check/collectives.hpp"
#include "mpi/check/notes.hpp"
#include "mpi/check/watched_request.hpp"
#include "mpi/coll/op.hpp"
#include "mpi/instance.hpp"
#include "mpi/io/file.hpp"
#include "mpi/p2p/probe.hpp"
#include "mpi/type/type.hpp"
#include "mpi/window/window.hpp"

#include <set>

namespace tutti::mpi::check {
namespace {

using runtime::Job;
using runtime::Site;

constexpr std::size_t most_lines = 24;
constexpr const char* mistake = "requests, messages or files are left at finalize";
constexpr const char* way_out = "complete each request, receive each message and close each file before finalize";

/// Things of one sort that one call of one process has left.
struct Leftover {
    ProcessName maker;
    std::string call;
    Site site;
    std::string what;
    Finding kind{};
    Count number = 0;

    static auto wire(auto& self) {
        return std::tie(self.maker, self.call, self.site, self.what, self.kind, self.number);
    }
};

std::set<engine::ContextId>& communicator_ids() {
    static Immortal<std::set<engine::ContextId>> ids;
    return *ids;
}

class Inventory {
public:
    void add_requests(bool idle_ones_too) {
        for_each_handle<Request>([&](const Request& request, const Origin* noted) {
            const auto* watched = dynamic_cast<const WatchedRequest*>(&request);
            const Origin* origin = watched ? &watched->origin() : noted;
            if (request.is_active())
                add(Finding::leftover, origin, "request never completed");
            else if (idle_ones_too)
                add(Finding::leak, origin, "persistent request never freed");
        });
    }

    template <typename T>
    void add_handles(Finding kind, const char* what) {
        for_each_handle<T>([&](const T& /*object*/, const Origin* origin) {
            // The types of Fortran's kinds cannot be freed, and the parent was not the program's to make.
            const std::string_view call = origin ? origin->call : "";
            if (!call.starts_with("MPI_Type_create_f90") && !call.starts_with("MPI_Init"))
                add(kind, origin, what);
        });
    }

    /// Takes the messages that have come and that nothing can receive any more. A sender that waits for that is let go.
    void add_messages(bool cancellable_ones_too) {
        std::vector<engine::UnexpectedMessage*> unreceived;
        for (engine::Context* context : engine::contexts_with_unexpected())
            if (communicator_ids().contains(context->id()))
                context->for_each_unexpected(
                    [&](engine::UnexpectedMessage& unexpected) { unreceived.push_back(&unexpected); });
        for (engine::UnexpectedMessage* unexpected : unreceived) {
            const engine::Envelope envelope = unexpected->envelope;
            const Description* sent = description_from(envelope.source, envelope.digest);
            if (!cancellable_ones_too && unexpected->send_token && !(sent && is_beyond_recall(sent->call)))
                continue;
            ++found_[{envelope.source, sent ? sent->call : "a send", sent ? sent->site : Site{},
                      fmt::format("message with tag {} that rank {} never received", envelope.tag, self_.rank),
                      Finding::leftover}];
            const engine::OpenContext context(unexpected->queues->id);
            drains_.emplace_back().start(context->take_unexpected(*unexpected), {});
        }
    }

    bool is_drained() const {
        return std::all_of(drains_.begin(), drains_.end(), [](const auto& drain) { return drain.is_done(); });
    }

    std::vector<Leftover> list() const {
        std::vector<Leftover> all;
        all.reserve(found_.size());
        for (const auto& [key, number] : found_)
            all.push_back({get<0>(key), get<1>(key), get<2>(key), get<3>(key), get<4>(key), number});
        return all;
    }

private:
    static bool is_beyond_recall(std::string_view call) {
        return !call.starts_with("MPI_I") && call.find("_init") == std::string_view::npos;
    }

    template <typename T, typename Visit>
    static void for_each_handle(Visit visit) {
        T::for_each([&](const T& object) {
            if (!object.is_predefined() && object.handles() > 0)
                visit(object, origin_of(T::kind, object.index()));
        });
    }

    void add(Finding kind, const Origin* origin, const char* what) {
        if (origin)
            ++found_[{self_, origin->call, origin->place(), what, kind}];
    }

    ProcessName self_ = Job::current().self();
    std::map<std::tuple<ProcessName, std::string, Site, std::string, Finding>, Count> found_;
    std::list<engine::Receive> drains_;
};

/// Ranks that have left the same share a line.
std::vector<Line> lines_of(Finding kind, const std::vector<Leftover>& leftovers) {
    std::map<std::tuple<std::string, Site, std::string>, std::set<int>> makers;
    for (const Leftover& each : leftovers) {
        if (each.kind != kind || is_suppressed(kind, each.site))
            continue;
        const std::string what = each.number > 1 ? fmt::format("{}, {} times", each.what, each.number) : each.what;
        const Line line = line_of(each.maker, each.call, each.site, what);
        makers[{line.wait_state.remark, each.site, each.call}].insert(each.maker.rank);
    }
    std::vector<Line> lines;
    lines.reserve(makers.size());
    for (const auto& [key, ranks] : makers)
        lines.push_back(
            {{.call = get<2>(key), .site = get<1>(key), .remark = get<0>(key)}, {ranks.begin(), ranks.end()}});
    return lines;
}

void print_some(Finding kind, std::string_view what, std::vector<Line> lines, std::string_view hint) {
    if (lines.empty())
        return;
    const std::string shown =
        lines.size() > most_lines ? fmt::format(" ({} of {} are shown)", most_lines, lines.size()) : "";
    lines.resize(std::min(lines.size(), most_lines));
    print_report(kind, std::string(what) + shown, lines, hint);
}

/// Empty but in rank 0.
std::vector<Leftover> gather(coll::CollectiveGroup& members, const std::vector<Leftover>& own) {
    const std::string sent = wire::encode(own);
    const std::vector<Count> sizes = coll::allgather_value<Count>(members, std::ssize(sent));
    std::vector<std::string> received(members.rank() == 0 ? sizes.size() : 0);
    std::vector<Buffer> blocks;
    for (std::string& each : received) {
        each.resize(sizes[blocks.size()]);
        blocks.push_back(datatype::raw_bytes(each.data(), std::ssize(each)));
    }
    const Buffer own_block = datatype::raw_bytes(sent.data(), std::ssize(sent));
    const coll::Blocks all_blocks(blocks);
    coll::Team team(members, {});
    engine::run(coll::gatherv(team, &own_block, all_blocks, 0));
    team.finish();
    std::vector<Leftover> all;
    for (const std::string& each : received)
        for (Leftover& leftover : wire::decode<std::vector<Leftover>>(each))
            all.push_back(std::move(leftover));
    return all;
}

/// A barrier, during which senders that wait for this process in vain are let go, so that they reach it too.
void meet_and_drain(coll::CollectiveGroup& members, Inventory& inventory, bool is_last_call) {
    coll::Team team(members, {coll::Collective::barrier});
    engine::Routine barrier;
    barrier.start(coll::barrier(team));
    engine::wait_until([&] {
        if (is_last_call)
            inventory.add_messages(false);
        return barrier.is_done() && inventory.is_drained();
    });
    barrier.rethrow_failure();
    team.finish();
}

} // namespace

void note_communicator(engine::ContextId id) {
    communicator_ids().insert(id);
}

void report_leftovers(Communicator& world) {
    // What a session still holds is not left behind.
    const bool is_last_call = instance::has_one_user();
    // A rank may have been lost, and with it the receiver of a message or the rank that would print.
    if (engine::survives_failures())
        return is_last_call ? refuse_pending_requests() : void();
    Inventory inventory;
    coll::CollectiveGroup members(world.local(), world.id_for(SideContext::checking));
    engine::finish_transfers();
    meet_and_drain(members, inventory, is_last_call);
    engine::finish_transfers();
    coll::barrier(members);
    match_contributions();
    if (is_last_call) {
        inventory.add_messages(true);
        engine::wait_until([&] { return inventory.is_drained(); });
        inventory.add_requests(true);
        inventory.add_handles<Message>(Finding::leftover, "probed message never received");
        inventory.add_handles<Communicator>(Finding::leak, "communicator never freed");
        inventory.add_handles<Group>(Finding::leak, "group never freed");
        inventory.add_handles<Type>(Finding::leak, "datatype never freed");
        inventory.add_handles<Op>(Finding::leak, "operation never freed");
        inventory.add_handles<Window>(Finding::leak, "window never freed");
        inventory.add_handles<io::File>(Finding::leftover, "file never closed");
    }
    const std::vector<Leftover> all = gather(members, inventory.list());
    print_some(Finding::leak, "note: handles are left at finalize", lines_of(Finding::leak, all),
               "MPI allows that; free those whose number grows with the run");
    print_some(Finding::leftover, mistake, lines_of(Finding::leftover, all), way_out);
}

void refuse_pending_requests() {
    match_contributions();
    Inventory inventory;
    inventory.add_requests(false);
    if (const std::vector<Line> lines = lines_of(Finding::leftover, inventory.list()); !lines.empty())
        report(Finding::leftover, mistake, lines, way_out);
}

} // namespace tutti::mpi::check
