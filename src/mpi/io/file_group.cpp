#include "mpi/io/file_group.hpp"

#include "coll/tasks.hpp"
#include "engine/progress/wait.hpp"

#include <algorithm>
#include <array>

namespace tutti::mpi::io {
namespace {

// Folded into the file's id.
constexpr std::uint64_t for_collectives = 1;
constexpr std::uint64_t for_data = 2;

} // namespace

FileGroup::FileGroup(Ref<const engine::ProcessSet> members, engine::ContextId id)
    : id_(id), group_(std::move(members), mix(id, for_collectives)), context_(mix(id, for_data)) {
    // A member that hears of a failure early leaves the call before the exchange, so none may wait for it there.
    context_->depend_on(group_.members());
}

engine::Task FileGroup::gather_in_place(void* all, Count bytes_each) {
    coll::Team team(group_);
    co_await coll::allgather(team, nullptr, datatype::raw_bytes(all, bytes_each));
    team.finish();
}

engine::Task FileGroup::broadcast(void* data, Count bytes, int root) {
    coll::Team team(group_);
    co_await coll::broadcast(team, datatype::raw_bytes(data, bytes), root);
    team.finish();
}

engine::Task FileGroup::agree(const Trouble& trouble) {
    const ErrorClass own = trouble ? trouble.error().error_class() : ErrorClass::success;
    std::vector<ErrorClass> classes;
    co_await gather(own, classes);
    const auto first =
        std::find_if(classes.begin(), classes.end(), [](auto each) { return each != ErrorClass::success; });
    if (first == classes.end())
        co_return;

    const int culprit = static_cast<int>(first - classes.begin());
    std::array<char, kib> message{};
    if (trouble)
        std::string_view(trouble.error().what()).copy(message.data(), message.size() - 1);
    co_await broadcast(message.data(), message.size(), culprit);
    if (trouble)
        throw Error(trouble.error());
    fail(*first, "on rank {}: {}", culprit, message.data());
}

std::vector<Count> FileGroup::gather(Count own) {
    finish_turns();
    std::vector<Count> all;
    engine::run(gather(own, all));
    return all;
}

void FileGroup::require_same(Count value, const char* name) {
    const std::vector<Count> all = gather(value);
    const auto other = std::find_if(all.begin(), all.end(), [&](Count each) { return each != all.front(); });
    if (other != all.end())
        fail(ErrorClass::not_same, "{} differs between ranks 0 and {}", name, other - all.begin());
}

void FileGroup::finish_turns() const {
    engine::wait_until([&] { return turns_.empty(); });
}

} // namespace tutti::mpi::io
