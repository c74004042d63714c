"""The kinds of parameter in tables/functions.txt, and their types in C."""

HANDLES = {
    "comm": "MPI_Comm",
    "errhandler": "MPI_Errhandler",
    "file": "MPI_File",
    "group": "MPI_Group",
    "info": "MPI_Info",
    "message": "MPI_Message",
    "op": "MPI_Op",
    "request": "MPI_Request",
    "session": "MPI_Session",
    "type": "MPI_Datatype",
    "win": "MPI_Win",
}

# A kind's type in the plain function and in its large-count twin.
TWINNED = {
    "count": ("int", "MPI_Count"),
    "disp": ("int", "MPI_Aint"),
    "span": ("MPI_Aint", "MPI_Count"),
    "part": ("int", "MPI_Count"),  # a partition's count, which is an MPI_Count in the peers' plain functions too
}

# Kinds that are passed by value, or by address if they are outputs or arrays.
VALUES = HANDLES | {
    "int": "int",
    "double": "double",
    "logical": "int",
    "index": "int",  # counted from 1 in Fortran
    "argc": "int",  # absent in Fortran
    "length": "int",  # of a string, with its terminator in C
    "keyval": "int",  # may be predefined
    "weight": "int",  # may be MPI_UNWEIGHTED or MPI_WEIGHTS_EMPTY
    "errcode": "int",  # may be MPI_ERRCODES_IGNORE
    "aint": "MPI_Aint",
    "aint32": "MPI_Aint",  # a default INTEGER in Fortran
    "offset": "MPI_Offset",
    "large": "MPI_Count",
}

# Kinds that are always passed by address, which is const for an input.
REFERENCES = {
    "choice": "void",  # data of any type
    "place": "void",  # likewise, but only its address matters
    "truth": "void",  # a LOGICAL of any size
    "string": "char",
    "text": "char",  # a string whose leading blanks count
    "status": "MPI_Status",
    "f08_status": "MPI_F08_status",
}

# Kinds whose declaration depends on nothing else. Any kind not named in this file is the C type MPI_<kind>.
FIXED = {
    "pointer": "void* {}",  # where to store an address
    "detached": "void* {}",  # likewise, but only mpi_f08 stores it
    "attribute": "void* {}",
    "attribute32": "void* {}",
    "state": "void* {}",  # handed back to a callback
    "state32": "void* {}",
    "range": "int {}[][3]",
    "argv": "char* {}[]",
    "commands": "char* {}[]",
    "argvs": "char** {}[]",
    "env_argv": "char* {}[]",
    "main_argv": "char*** {}",
}


def is_callback(kind: str) -> bool:
    return "_function" in kind
