#include "calls.hpp"

#include <algorithm>

namespace tutti::shmem {

static_assert(Comparison{SHMEM_CMP_LE} == Comparison::at_most && Comparison{SHMEM_CMP_GE} == Comparison::at_least);
static_assert(ThreadLevel{SHMEM_THREAD_MULTIPLE} == ThreadLevel::multiple);
static_assert(SignalOperation{SHMEM_SIGNAL_ADD} == SignalOperation::add);

std::uint64_t wait_for_signal(Caller caller, const std::uint64_t* word, Comparison comparison, std::uint64_t value) {
    std::uint64_t seen = 0;
    return word && spin_on(word, comparison, value, seen) ? seen : await_signal(caller, word, comparison, value);
}

std::uint64_t fetch_signal(Caller caller, const std::uint64_t* word) {
    if (addresses.must_poll)
        poll(caller);
    return fetch_and<Operation::no_op, std::uint64_t>(caller, word, 0, addresses.own_pe);
}

void quiet(Caller caller, shmem_ctx_t context, const int* pes, std::size_t count) {
    fence_memory();
    for (std::size_t index = 0; context && index < count; ++index)
        flush(caller, translated(caller, context, pes[index]));
}

int split_strided(Caller caller, shmem_team_t parent, int start, int stride, int size, const NewTeam& team) {
    const int contexts = team.config && team.mask & SHMEM_TEAM_NUM_CONTEXTS ? team.config->num_contexts : 0;
    TeamHandle made{};
    const bool is_sound = split(caller, from_c(parent), start, stride, size, contexts, made);
    give_handle(team.result, made);
    return is_sound ? 0 : 1;
}

int split_grid(Caller caller, shmem_team_t parent, int width, const NewTeam& row, const NewTeam& column) {
    const int size = size_of(caller, from_c(parent));
    const int rank = rank_in(caller, from_c(parent));
    *row.result = *column.result = SHMEM_TEAM_INVALID;
    width = std::min(width, size);
    if (width < 1)
        return 1;
    const int x = rank % width;
    return split_strided(caller, parent, rank - x, 1, std::min(width, size - (rank - x)), row) ||
           split_strided(caller, parent, x, width, (size - x + width - 1) / width, column);
}

int read_config(Caller caller, shmem_team_t team, long mask, shmem_team_config_t* config) {
    const int contexts = contexts_of(caller, from_c(team));
    if (contexts < 0 || (mask != 0 && !config))
        return 1;
    if (mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = contexts;
    return 0;
}

} // namespace tutti::shmem
