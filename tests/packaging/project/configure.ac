AC_INIT([sum], [1])
AC_PROG_CC([mpicc])
AC_CHECK_HEADER([mpi.h], [], [AC_MSG_ERROR([no mpi.h])], [/* nothing else */])
AC_SEARCH_LIBS([MPI_Abi_get_version], [mpi], [], [AC_MSG_ERROR([no MPI 5.0])])
AC_OUTPUT
