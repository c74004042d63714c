! Spawning, ports and names, whose padded strings and arrays of strings the bindings convert.
program dynamic_test
  use checks
  use mpi_f08
  implicit none
  type(MPI_Comm) :: other
  character(1024) :: self

  call MPI_Init()
  call MPI_Comm_get_parent(other)
  call get_command_argument(0, self)
  if (other /= MPI_COMM_NULL) then
    call report_arguments()
  else
    call children_get_trimmed_arguments()
    call each_program_gets_its_row_of_arguments()
    call ports_are_padded_and_trimmed()
  end if
  call MPI_Finalize()

contains

  subroutine report_arguments()
    character(64) :: line, word
    integer :: i
    line = ''
    do i = 1, command_argument_count()
      call get_command_argument(i, word)
      line = trim(line) // '<' // trim(word) // '>'
    end do
    call MPI_Send(line, len(line), MPI_CHARACTER, 0, 0, other)
    call MPI_Comm_disconnect(other)
  end subroutine

  subroutine expect_reports(wanted)
    character(*), intent(in) :: wanted(:)
    character(64) :: line
    integer :: me, child
    call MPI_Comm_rank(other, me)
    do child = 1, merge(size(wanted), 0, me == 0)
      call MPI_Recv(line, len(line), MPI_CHARACTER, child - 1, 0, other, MPI_STATUS_IGNORE)
      call check(line == wanted(child), 'a child got ' // trim(line))
    end do
    call MPI_Comm_disconnect(other)
  end subroutine

  subroutine children_get_trimmed_arguments()
    character(8) :: words(3) = ['  a b   ', 'c       ', '        ']
    integer :: codes(2)
    codes = -1
    call MPI_Comm_spawn(self, words, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, other, codes)
    call check(all(codes == MPI_SUCCESS), 'the error codes')
    call expect_reports(['<a b><c>', '<a b><c>'])
    call MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, other, MPI_ERRCODES_IGNORE)
    call expect_reports([' '])
  end subroutine

  subroutine each_program_gets_its_row_of_arguments()
    character(4) :: words(2, 3)
    words(1, :) = ['a', 'b', ' ']
    words(2, :) = ['c', ' ', ' ']
    call MPI_Comm_spawn_multiple(2, [self, self], words, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 other, MPI_ERRCODES_IGNORE)
    call expect_reports(['<a><b>', '<c>   '])
    call MPI_Comm_spawn_multiple(2, [self, self], MPI_ARGVS_NULL, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, &
                                 MPI_COMM_WORLD, other, MPI_ERRCODES_IGNORE)
    call expect_reports([' ', ' '])
  end subroutine

  subroutine ports_are_padded_and_trimmed()
    character(MPI_MAX_PORT_NAME) :: port, found
    integer :: me
    call MPI_Comm_rank(MPI_COMM_WORLD, me)
    if (me == 0) call MPI_Open_port(MPI_INFO_NULL, port)
    ! The port's name serves as the service's, since no other run of this test has it.
    if (me == 0) call MPI_Publish_name(port, MPI_INFO_NULL, port)
    call MPI_Bcast(port, len(port), MPI_CHARACTER, 0, MPI_COMM_WORLD)
    call MPI_Lookup_name(port, MPI_INFO_NULL, found)
    call check(found == port, 'MPI_Lookup_name')
    if (me == 0) call MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, other)
    if (me == 1) call MPI_Comm_connect(found, MPI_INFO_NULL, 0, MPI_COMM_SELF, other)
    if (me <= 1) call MPI_Comm_disconnect(other)
    call MPI_Barrier(MPI_COMM_WORLD)
    if (me == 0) call MPI_Unpublish_name(port, MPI_INFO_NULL, port)
    if (me == 0) call MPI_Close_port(port)
  end subroutine
end program
