! Rank 1 comes late to a sum.
program subject
    use, intrinsic :: iso_c_binding, only: c_int
    use mpi
    implicit none
    interface
        subroutine usleep(microseconds) bind(c)
            import :: c_int
            integer(c_int), value :: microseconds
        end subroutine
    end interface
    integer :: rank, total, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (rank == 1) call usleep(250000)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! sum
    call MPI_Finalize(error)
end program
