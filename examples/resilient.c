// A solver that outlives its ranks. Heat spreads along a rod, of which each rank works on a part. Every few steps all
// ranks take a copy of the whole rod. When one dies, the others spawn another and go back to that copy.
//
// The arguments are the steps at which the last rank kills itself. Any rank may be killed from outside too.
//
//     mpicc resilient.c -o resilient && mpiexec --with-ft ulfm -n 4 ./resilient 30 70
#include <mpi.h>
// After mpi.h, as Open MPI wants it.
#include <mpi-ext.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { cells = 840, steps = 200, steps_per_copy = 20 };

/// All that a new rank needs to know.
typedef struct {
    int ranks;
    int step;
    /// No rank kills itself at this step or an earlier one again.
    int last_death;
    /// Between two ends whose heat is fixed.
    double rod[cells + 2];
} State;

static char** arguments;

static void relax(double* rod, int first, int last) {
    double behind = rod[first - 1];
    for (int cell = first; cell <= last; cell++) {
        const double old = rod[cell];
        rod[cell] = (behind + old + rod[cell + 1]) / 3;
        behind = old;
    }
}

static int next_death(const State* state) {
    for (char** argument = arguments; *argument; argument++)
        if (strtol(*argument, NULL, 10) > state->last_death)
            return (int)strtol(*argument, NULL, 10);
    return -1;
}

/// Works up to the next copy. False if a call has failed, which other ranks may not have seen.
static bool advance(MPI_Comm comm, State* state) {
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    int counts[size], starts[size];
    for (int each = 0; each < size; each++) {
        starts[each] = 1 + cells * each / size;
        counts[each] = 1 + cells * (each + 1) / size - starts[each];
    }
    double* const rod = state->rod;
    const int first = starts[rank], last = first + counts[rank] - 1;
    do {
        if (++state->step == next_death(state) && rank == size - 1)
            raise(SIGKILL);
        if (MPI_Sendrecv(&rod[first], 1, MPI_DOUBLE, left, 0, &rod[last + 1], 1, MPI_DOUBLE, right, 0, comm,
                         MPI_STATUS_IGNORE) ||
            MPI_Sendrecv(&rod[last], 1, MPI_DOUBLE, right, 0, &rod[first - 1], 1, MPI_DOUBLE, left, 0, comm,
                         MPI_STATUS_IGNORE))
            return false;
        relax(rod, first, last);
    } while (state->step % steps_per_copy != 0);
    return MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, rod, counts, starts, MPI_DOUBLE, comm) == MPI_SUCCESS;
}

/// Whether all have succeeded; the answer is the same in every rank. The revocation ends the others' waits.
static bool all_succeeded(MPI_Comm comm, int has_succeeded) {
    if (!has_succeeded)
        MPIX_Comm_revoke(comm);
    return MPIX_Comm_agree(comm, &has_succeeded) == MPI_SUCCESS && has_succeeded;
}

/// Makes a communicator of the survivors and enough new ranks. If more die meanwhile, it starts again.
static MPI_Comm repair(MPI_Comm broken, const char* program, int wanted) {
    for (;;) {
        MPI_Comm survivors, children = MPI_COMM_NULL, merged = MPI_COMM_NULL;
        int size;
        MPIX_Comm_shrink(broken, &survivors);
        MPI_Comm_free(&broken);
        MPI_Comm_size(survivors, &size);
        if (size == wanted)
            return survivors;
        const bool has_merged = !MPI_Comm_spawn(program, arguments, wanted - size, MPI_INFO_NULL, 0, survivors,
                                                &children, MPI_ERRCODES_IGNORE) &&
                                !MPI_Intercomm_merge(children, 0, &merged);
        if (!has_merged && children != MPI_COMM_NULL)
            MPIX_Comm_revoke(children);
        const bool is_repaired = all_succeeded(survivors, has_merged);
        if (children != MPI_COMM_NULL)
            MPI_Comm_free(&children);
        if (is_repaired) {
            MPI_Comm_free(&survivors);
            return merged;
        }
        if (has_merged) {
            MPIX_Comm_revoke(merged);
            MPI_Comm_free(&merged);
        }
        broken = survivors;
    }
}

static bool share(MPI_Comm comm, State* state) {
    return MPI_Bcast(state, sizeof *state, MPI_BYTE, 0, comm) == MPI_SUCCESS;
}

/// A new rank that does not get the state cannot tell whether the others count on it. To be lost suits both cases.
static MPI_Comm join(MPI_Comm parents, State* state) {
    MPI_Comm merged;
    MPI_Comm_set_errhandler(parents, MPI_ERRORS_RETURN);
    if (MPI_Intercomm_merge(parents, 1, &merged) || !share(merged, state))
        raise(SIGKILL);
    MPI_Comm_free(&parents);
    return merged;
}

static bool agrees_with_serial_run(const State* state) {
    double rod[cells + 2] = {100};
    for (int step = 0; step < steps; step++)
        relax(rod, 1, cells);
    for (int cell = 1; cell <= cells; cell++)
        if (rod[cell] != state->rod[cell])
            return false;
    return true;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    arguments = argv + 1;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    State copy = {.rod = {100}};
    MPI_Comm parents, comm;
    MPI_Comm_get_parent(&parents);
    if (parents != MPI_COMM_NULL) {
        comm = join(parents, &copy);
    } else {
        MPI_Comm_size(MPI_COMM_WORLD, &copy.ranks);
        MPIX_Comm_shrink(MPI_COMM_WORLD, &comm);
    }

    for (bool is_shared = true; copy.step < steps;) {
        State state = copy;
        if (all_succeeded(comm, is_shared && advance(comm, &state))) {
            copy = state;
            continue;
        }
        if (next_death(&copy) >= 0 && next_death(&copy) <= copy.step + steps_per_copy)
            copy.last_death = next_death(&copy);
        comm = repair(comm, argv[0], copy.ranks);
        state = copy;
        is_shared = share(comm, &state);
    }

    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    const bool is_right = agrees_with_serial_run(&copy);
    if (rank == 0)
        printf("%d ranks finished, and %s a serial run\n", size, is_right ? "agree with" : "DIFFER FROM");
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return !is_right;
}
