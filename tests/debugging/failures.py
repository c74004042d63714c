"""Usage: failures.py crash|abort|deadlock|race. With CORRECT set, it does nearly the same and ends well."""
import ctypes
import os
import sys

mpi = ctypes.CDLL(os.environ["STAGE"] + "/lib/libmpi_abi.so.1")
# The standard ABI's values.
WORLD, INT, ANY_SOURCE = ctypes.c_void_p(0x101), ctypes.c_void_p(0x209), -1


class Solver:
    def __init__(self) -> None:
        self.number = ctypes.c_int()
        mpi.MPI_Comm_rank(WORLD, ctypes.byref(self.number))

    def größe(self, source: int) -> int:
        mpi.MPI_Recv(ctypes.byref(self.number), 1, INT, source, 0, WORLD, None)  # py_receive
        return self.number.value


def step(scenario: str, is_wrong: bool) -> None:
    solver = Solver()
    rank = solver.number.value
    if scenario == "crash" and is_wrong and rank == 1:
        ctypes.memset(8, 0, 1)  # py_store
    if scenario == "abort" and is_wrong and rank == 1:
        mpi.MPI_Abort(WORLD, 5)  # py_abort
    if scenario == "deadlock" and is_wrong:
        list(map(solver.größe, [0]))  # py_map
    if scenario == "race" and rank > 0:
        mpi.MPI_Send(ctypes.byref(solver.number), 1, INT, 0, 0, WORLD)
    elif scenario == "race":
        print([solver.größe(ANY_SOURCE if is_wrong else source) for source in (1, 2)])


mpi.MPI_Init(None, None)
step(sys.argv[1], "CORRECT" not in os.environ)  # py_step
mpi.MPI_Finalize()
