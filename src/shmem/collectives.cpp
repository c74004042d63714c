// The collectives are those of MPI, so they need neither pSync nor pWrk.
#include "base/copy_bytes.hpp"
#include "coll/blocking.hpp"
#include "coll/tasks.hpp"
#include "shmem/runtime.hpp"
#include "shmem/statics.hpp"
#include "shmem/strided.hpp"

namespace tutti::shmem {
namespace {

using datatype::Buffer;
using datatype::raw_bytes;

template <typename Body>
int collectively(Caller caller, const Party& party, Body body) {
    return guarded(caller, [&](Runtime& runtime) {
        Team* team = runtime.teams.find(party);
        if (team)
            body(team->group);
        return team ? 0 : 1;
    });
}

Buffer destination(void* to, std::size_t bytes) {
    require_symmetric(to, bytes, "destination");
    return raw_bytes(to, static_cast<Count>(bytes));
}

Buffer source(const void* from, std::size_t bytes) {
    if (bytes > 0 && !addresses.find(from, bytes) && !is_constant(from, bytes)) [[unlikely]]
        fail_as_not_symmetric(from, bytes, "source");
    return raw_bytes(from, static_cast<Count>(bytes));
}

void exchange_strided(coll::CollectiveGroup& group, void* to, const void* from, Strides strides) {
    const Count bytes_each = checked_cast<Count>(bytes_of(strides.count, strides.size));
    strides.count = bytes_of(strides.count, group.size());
    const Comb sent(from, strides.from, strides);
    const Comb received(to, strides.to, strides);
    source(sent.lowest(), sent.span());
    destination(received.lowest(), received.span());

    std::vector<std::byte> packed(bytes_each * group.size());
    const Comb row(packed.data(), 1, strides);
    sent.copy_to(row);
    coll::alltoall(group, nullptr, raw_bytes(packed.data(), bytes_each));
    row.copy_to(received);
}

[[gnu::noinline]] void scan(coll::CollectiveGroup& group, const Buffer& sent, const Buffer& received,
                            const datatype::Reduction& reduction, Fold fold) {
    const bool is_inclusive = fold == Fold::inclusive_prefix;
    coll::Team team(group, {is_inclusive ? coll::Collective::scan : coll::Collective::exscan, sent.bytes()});
    engine::run((is_inclusive ? coll::scan : coll::exscan)(team, sent, received, reduction));
    team.finish();
    if (!is_inclusive && group.rank() == 0 && received.count > 0)
        std::memset(received.base, 0, received.bytes());
}

} // namespace

int synchronise(Caller caller, const Party& party) {
    return collectively(caller, party, [](coll::CollectiveGroup& group) { coll::barrier(group); });
}

int broadcast(Caller caller, const Party& party, void* to, const void* from, std::size_t bytes, int root) {
    return collectively(caller, party, [&](coll::CollectiveGroup& group) {
        require_pe(root, group.size());
        const bool is_root = group.rank() == root;
        coll::broadcast(group, is_root ? source(from, bytes) : destination(to, bytes), root);
        if (is_root && !party.is_active_set && bytes > 0)
            move_bytes(destination(to, bytes).base, from, bytes);
    });
}

int collect(Caller caller, const Party& party, void* to, const void* from, std::size_t bytes) {
    return collectively(caller, party, [&](coll::CollectiveGroup& group) {
        const Buffer sent = source(from, bytes);
        std::vector<Buffer> blocks;
        Count total = 0;
        for (const Count size : coll::allgather_value(group, sent.count))
            blocks.push_back(raw_bytes(datatype::displace(to, std::exchange(total, total + size)), size));
        destination(to, total);
        coll::Team team(group, {coll::Collective::allgatherv});
        engine::run(coll::allgather(team, &sent, std::span<const Buffer>(blocks)));
        team.finish();
    });
}

int collect_equal(Caller caller, const Party& party, void* to, const void* from, std::size_t bytes) {
    return collectively(caller, party, [&](coll::CollectiveGroup& group) {
        const Buffer sent = source(from, bytes);
        coll::allgather(group, &sent, destination(to, bytes_of(bytes, group.size())).slice(0, sent.count));
    });
}

int exchange(Caller caller, const Party& party, void* to, const void* from, const Strides& strides) {
    return collectively(caller, party, [&](coll::CollectiveGroup& group) {
        if (strides.count > 0 && (strides.to != 1 || strides.from != 1))
            return exchange_strided(group, to, from, strides);
        const std::size_t bytes = bytes_of(bytes_of(strides.count, strides.size), group.size());
        const Buffer all = source(from, bytes);
        const Buffer sent = all.slice(0, all.count / group.size());
        coll::alltoall(group, to == from ? nullptr : &sent, destination(to, bytes).slice(0, sent.count));
    });
}

int reduce(Caller caller, const Party& party, void* to, const void* from, std::size_t count, Element element,
           Operation operation, Fold fold) {
    return collectively(caller, party, [&](coll::CollectiveGroup& group) {
        const datatype::Datatype& type = type_of(element);
        const std::size_t bytes = bytes_of(count, type.size());
        const Buffer sent{source(from, bytes).base, static_cast<Count>(count), &type};
        const Buffer received{destination(to, bytes).base, sent.count, &type};
        const datatype::Reduction reduction(operation, type);
        if (fold == Fold::all)
            coll::allreduce(group, to == from ? nullptr : &sent, received, reduction);
        else
            scan(group, sent, received, reduction, fold);
    });
}

} // namespace tutti::shmem
