! Usage: PROGRAM crash|abort|deadlock|race. With CORRECT set, it does nearly the same and ends well.
module steps
    use mpi_f08
    implicit none
contains
    subroutine step(scenario, rank, is_wrong)
        character(*) :: scenario
        integer :: rank, number, turn
        logical :: is_wrong
        integer, pointer, volatile :: nowhere => null()

        if (scenario == 'crash' .and. is_wrong .and. rank == 1) nowhere = 1 ! f_store
        if (scenario == 'abort' .and. is_wrong .and. rank == 1) call MPI_Abort(MPI_COMM_WORLD, 5) ! f_abort
        if (scenario == 'deadlock' .and. is_wrong) then
            call MPI_Recv(number, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! f_receive
        else if (scenario == 'race' .and. rank > 0) then
            call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD) ! f_send
        else if (scenario == 'race') then
            do turn = 1, 2
                number = merge(MPI_ANY_SOURCE, turn, is_wrong)
                call MPI_Recv(rank, 1, MPI_INTEGER, number, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! f_any
                print '(i0)', rank
            end do
        end if
    end subroutine
end module

program failures
    use steps
    implicit none
    character(16) :: scenario
    integer :: rank, length

    call get_command_argument(1, scenario)
    call get_environment_variable('CORRECT', length=length)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call step(scenario, rank, length == 0) ! f_step
    call MPI_Finalize()
end program
