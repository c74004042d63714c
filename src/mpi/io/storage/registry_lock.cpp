#include "mpi/io/storage/registry_lock.hpp"

#include "base/wire.hpp"
#include "runtime/dynamic/tunnel.hpp"
#include "runtime/job.hpp"

#include <set>

namespace tutti::mpi::io {

using registry::Action;

RegistryLock::RegistryLock(JobId job, std::uint64_t file_id, int rank)
    : job_(job), prefix_(fmt::format("tutti.file.lock.{:016x}.", file_id)), request_{runtime::Job::current().self(),
                                                                                     prefix_ + std::to_string(rank)} {}

void RegistryLock::connect() {
    runtime::Job& job = runtime::Job::current();
    if (job_ == job.self().job) {
        launcher_ = &job.launcher();
        return;
    }
    other_launcher_ = runtime::reach_launcher(job.self(), job_);
    try {
        // A range that is empty conflicts with none.
        other_launcher_->execute(
            {{Action::put, request_, {registry::Type::bytes, wire::encode(LockedRange{})}}, {Action::erase, request_}});
    } catch (const Error&) { // A launcher keeps values only for the processes that it has started.
        request_.owner = {job_, registry::whole_job};
    }
    launcher_ = other_launcher_.get();
}

void RegistryLock::acquire(const LockedRange& range) {
    if (!launcher_)
        connect();
    const registry::Key requests{{registry::any_job, registry::any_rank}, prefix_};
    registry::Watch changes(*launcher_, {Action::subscribe, requests});
    const std::vector<registry::Entries> found =
        launcher_->execute({{Action::list, requests},
                            {Action::put, request_, {registry::Type::bytes, wire::encode(range)}},
                            changes.operation()});

    std::set<registry::Key> ahead;
    for (const registry::Entry& other : found.at(0))
        if (range.conflicts_with(wire::decode<LockedRange>(other.value.data)))
            ahead.insert(other.key);
    while (!ahead.empty())
        if (const auto change = changes.next(os::never); change && change->value.type == registry::Type::none)
            ahead.erase(change->key);
}

void RegistryLock::release() noexcept {
    try {
        launcher_->ask(registry::Verb::command, wire::encode(registry::Command{{Action::erase, request_}}));
    } catch (const std::exception&) { // The launcher has gone, and all who wait are told so.
    }
}

} // namespace tutti::mpi::io
