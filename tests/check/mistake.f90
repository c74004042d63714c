! Receives reals where integers were sent, from an array section, unless it is given an argument.
program mistake
    use mpi_f08
    implicit none
    integer :: rank, numbers(8) = 0
    type(MPI_Datatype) :: expected

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    expected = merge(MPI_INTEGER, MPI_REAL, command_argument_count() > 0)
    if (rank == 0) call MPI_Send(numbers(1:8:2), 4, MPI_INTEGER, 1, 0, MPI_COMM_WORLD) ! fortran_send
    if (rank == 1) call MPI_Recv(numbers, 4, expected, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! fortran_receive
    call MPI_Finalize()
end program
