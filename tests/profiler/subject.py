"""Reduces in two functions, of which the second does so far more often."""
from mpi4py import MPI


def monitor() -> None:
    MPI.COMM_WORLD.Barrier()


def solve() -> None:
    for _ in range(500):
        MPI.COMM_WORLD.Barrier()  # inner


end = MPI.Wtime() + 0.5
while MPI.COMM_WORLD.bcast(MPI.Wtime() < end):
    monitor()
    solve()  # outer
