#include "mpi/wait_detail.hpp"

#include "coll/call_signature.hpp"
#include "fault/deadlock/probe.hpp"
#include "mpi/p2p/send.hpp"
#include "mpi/world.hpp"
#include "runtime/job.hpp"

#include <set>

namespace tutti::mpi {
namespace {

constexpr int most_requests_shown = 3;

template <typename T, typename Visit>
void for_each_object(Visit visit) {
    T::for_each([&](const T& object) {
        if (!object.is_predefined())
            visit(object);
    });
}

template <typename Visit>
void for_each_communicator(Visit visit) {
    for (const PredefinedComm which : {PredefinedComm::mpi_comm_world, PredefinedComm::mpi_comm_self})
        if (const Communicator* predefined = Communicator::find(static_cast<Index>(which)))
            visit(*predefined);
    for_each_object<Communicator>(visit);
}

/// An unnamed communicator goes by a part of its id, which is the same in every member.
std::string name_of(const Communicator& on) {
    return on.name().empty() ? fmt::format("communicator {:04x}", on.id() >> 48) : on.name();
}

/// As a report's first column numbers it.
std::string name_of(ProcessName process) {
    const bool is_ours = process.job == runtime::Job::current().self().job;
    return fmt::format("rank {}{}", process.rank, is_ours ? "" : fmt::format(" of job {:08x}", process.job));
}

std::string peer_text(const Communicator& on, int rank) {
    if (rank < 0)
        return rank == any_source ? "MPI_ANY_SOURCE" : "MPI_PROC_NULL";
    const ProcessName peer = (*on.remote())[rank];
    const bool is_plain = peer == ProcessName{runtime::Job::current().self().job, rank};
    return is_plain ? std::to_string(rank) : fmt::format("{} [{}]", rank, name_of(peer));
}

/// The unexpected message that differs from the wanted one in the fewest of source, tag and communicator.
std::string near_miss(const Communicator& wanted_on, int source, int tag) {
    std::string hint;
    int fewest = 3;
    const auto consider = [&](const Communicator& on, const engine::UnexpectedMessage* unexpected) {
        if (!unexpected)
            return;
        const engine::Envelope& found = unexpected->envelope;
        const bool is_elsewhere = &on != &wanted_on;
        const int differences = int{is_elsewhere} + int{tag != any_tag && found.tag != tag} +
                                int{source >= 0 && found.source != (*wanted_on.remote())[source]};
        if (differences >= fewest)
            return;
        fewest = differences;
        hint =
            fmt::format("{} sent {} a message with tag {}{} that nothing has received", name_of(found.source),
                        name_of(runtime::Job::current().self()), found.tag, is_elsewhere ? " on " + name_of(on) : "");
    };
    const auto search = [&](const Communicator& on) {
        engine::UnexpectedMessage* oldest = on.context().find_unexpected(nullptr, any_tag);
        if (!oldest)
            return;
        if (source >= 0 && &on == &wanted_on)
            consider(on, on.context().find_unexpected(&on.queues(source), any_tag));
        consider(on, on.context().find_unexpected(nullptr, tag));
        consider(on, oldest);
    };
    search(wanted_on);
    for_each_communicator(search);
    return hint;
}

WaitDetail wait_detail_of_pending_requests() {
    WaitDetail all;
    Count pending = 0;
    for_each_object<Request>([&](const Request& request) {
        if (request.is_active() && !request.is_done() && pending++ < most_requests_shown)
            all = std::move(all) + wait_detail_of(request);
    });
    if (pending > most_requests_shown)
        all.arguments += fmt::format("; {} more", pending - most_requests_shown);
    return all;
}

class Informant final : public fault::Informant {
    bool has_one_caller() const override {
        return world::is_initialized() && !world::is_finalized() && world::thread_level() <= ThreadLevel::funneled;
    }

    WaitDetail wait_detail_of(std::string_view call) const override {
        return call.starts_with("MPI_Wait") || call.starts_with("MPI_Test") ? wait_detail_of_pending_requests()
                                                                            : WaitDetail{};
    }

    std::vector<JobId> acquaintances() const override {
        std::set<JobId> jobs;
        std::set<const engine::ProcessSet*> seen;
        for_each_communicator([&](const Communicator& each) {
            for (const engine::ProcessSet* members : {each.local().get(), each.remote().get()})
                if (seen.insert(members).second)
                    for (int rank = 0; rank < members->size(); ++rank)
                        jobs.insert((*members)[rank].job);
        });
        runtime::Job& own = runtime::Job::current();
        std::erase_if(jobs, [&](JobId job) { return job == own.self().job || own.has_ended(job); });
        return {jobs.begin(), jobs.end()};
    }
};

} // namespace

WaitDetail wait_detail_of_receive(const Communicator& on, int source, int tag) {
    std::string hint = races::is_on ? races::hint_of_replay() : "";
    if (hint.empty() && source != proc_null)
        hint = near_miss(on, source, tag);
    return {fmt::format("source={}, tag={}, {}", peer_text(on, source),
                        tag == any_tag ? "MPI_ANY_TAG" : std::to_string(tag), name_of(on)),
            hint};
}

WaitDetail wait_detail_of_send(const Communicator& on, const Outbound& message) {
    return {fmt::format("dest={}, tag={}, {} bytes, {}", peer_text(on, message.rank), message.tag,
                        message.buffer.bytes(), name_of(on)),
            near_miss(on, message.rank, any_tag)};
}

WaitDetail wait_detail_of_collective(const Communicator& on, const coll::CallSignature& signature) {
    const std::string call = signature.describe();
    const std::size_t bracket = call.find('(');
    if (bracket == std::string::npos)
        return wait_detail_of(on);
    return {fmt::format("{}, {}", call.substr(bracket + 1, call.size() - bracket - 2), name_of(on))};
}

WaitDetail wait_detail_of(const Communicator& on) {
    return {name_of(on)};
}

WaitDetail wait_detail_of(const Request& request) {
    if (const auto* subject = dynamic_cast<const engine::Subject*>(&request))
        return subject->wait_detail();
    const auto* on = dynamic_cast<const Communicator*>(request.error_sink());
    return {on ? "a request on " + name_of(*on) : "a request"};
}

WaitDetail labelled(std::string_view label, WaitDetail wait_detail) {
    wait_detail.arguments = fmt::format("{}: {}", label, wait_detail.arguments);
    return wait_detail;
}

WaitDetail operator+(WaitDetail first, const WaitDetail& second) {
    first.arguments += (first.arguments.empty() ? "" : "; ") + second.arguments;
    if (first.hint.empty())
        first.hint = second.hint;
    return first;
}

void inform_engine() {
    static constexpr Informant informant;
    fault::set_informant(informant);
}

} // namespace tutti::mpi
