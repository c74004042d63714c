#include "c/comm/group.hpp"

namespace tutti::c {
namespace {

using engine::ProcessSet;

int rank_or_undefined(int rank) {
    return rank == ProcessSet::absent ? MPI_UNDEFINED : rank;
}

int combine(MPI_Group first, MPI_Group second, MPI_Group* result,
            mpi::Members operation(const ProcessSet&, const ProcessSet&)) {
    return guarded(first, [&](Group& one) {
        const Group& other = object<Group>(second);
        give_group(result, operation(*one.members(), *other.members()), (one.size() > 0 ? one : other).session());
    });
}

using Selection = mpi::Members(const ProcessSet&, std::span<const int>);

int select_ranks(MPI_Group group, int n, const int* ranks, MPI_Group* result, Selection select) {
    return guarded(group, [&](Group& from) {
        give_group(result, select(*from.members(), list(ranks, n, "ranks", "n")), from.session());
    });
}

int select_ranges(MPI_Group group, int n, const int ranges[][3], MPI_Group* result, Selection select) {
    return guarded(group, [&](Group& from) {
        const std::vector<int> ranks = mpi::expand_ranges(list(ranges, n, "ranges", "n"), from.size());
        give_group(result, select(*from.members(), ranks), from.session());
    });
}

} // namespace

int Group_size(MPI_Group group, int* size) {
    return guarded(group, [&](Group& of) { required(size, "size") = of.size(); });
}

int Group_rank(MPI_Group group, int* rank) {
    return guarded(group, [&](Group& in) { required(rank, "rank") = rank_or_undefined(in.members()->own_rank()); });
}

int Group_translate_ranks(MPI_Group group1, int n, const int* ranks1, MPI_Group group2, int* ranks2) {
    return guarded(group1, [&](Group& from) {
        const ProcessSet& to = *object<Group>(group2).members();
        int* translated = list(ranks2, n, "ranks2", "n").data();
        for (const int rank : list(ranks1, n, "ranks1", "n")) {
            if (rank != MPI_PROC_NULL && (rank < 0 || rank >= from.size()))
                fail(ErrorClass::rank, "ranks1 holds {}, but group1 has {} processes", rank, from.size());
            *translated++ = rank == MPI_PROC_NULL ? rank : rank_or_undefined(to.rank_of((*from.members())[rank]));
        }
    });
}

int Group_compare(MPI_Group group1, MPI_Group group2, int* result) {
    return guarded(group1, [&](Group& one) {
        required(result, "result") =
            comparison(mpi::compare(*one.members(), *object<Group>(group2).members()), MPI_IDENT);
    });
}

int Group_union(MPI_Group group1, MPI_Group group2, MPI_Group* result) {
    return combine(group1, group2, result, mpi::union_of);
}

int Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group* result) {
    return combine(group1, group2, result, mpi::intersection_of);
}

int Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group* result) {
    return combine(group1, group2, result, mpi::difference_of);
}

int Group_incl(MPI_Group group, int n, const int* ranks, MPI_Group* result) {
    return select_ranks(group, n, ranks, result, mpi::include);
}

int Group_excl(MPI_Group group, int n, const int* ranks, MPI_Group* result) {
    return select_ranks(group, n, ranks, result, mpi::exclude);
}

int Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group* result) {
    return select_ranges(group, n, ranges, result, mpi::include);
}

int Group_range_excl(MPI_Group group, int n, int ranges[][3], MPI_Group* result) {
    return select_ranges(group, n, ranges, result, mpi::exclude);
}

int Group_free(MPI_Group* group) {
    return guarded([&] { free_handle(object<Group>(required(group, "group")), *group); });
}

} // namespace tutti::c
