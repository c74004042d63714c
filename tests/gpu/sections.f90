! Device memory from Fortran, whole and in sections with gaps.
program sections
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none

  interface
    integer(c_int) function start(flags) bind(c, name="cuInit")
      import
      integer(c_int), value :: flags
    end function
    integer(c_int) function retain(context, device) bind(c, name="cuDevicePrimaryCtxRetain")
      import
      type(c_ptr) :: context
      integer(c_int), value :: device
    end function
    integer(c_int) function enter(context) bind(c, name="cuCtxSetCurrent")
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function allocate_on_device(address, bytes) bind(c, name="cuMemAlloc_v2")
      import
      type(c_ptr) :: address
      integer(c_size_t), value :: bytes
    end function
  end interface

  type(c_ptr) :: context, address
  type(MPI_Request) :: request
  integer, pointer, asynchronous :: device(:, :)
  integer :: host(6, 4), expected(6, 4), row(4), answer, i
  logical :: is_supported

  call MPI_Init()
  call MPIX_Query_cuda_support(answer)
  call MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, is_supported)
  if (answer /= 1 .or. .not. is_supported) error stop 'the queries deny support'
  if (start(0) /= 0) error stop 'no driver'
  if (retain(context, 0) /= 0) error stop 'no device'
  if (enter(context) /= 0) error stop 'no context'
  if (allocate_on_device(address, c_sizeof(host)) /= 0) error stop 'no memory'
  call c_f_pointer(address, device, shape(host))

  expected = reshape([(i, i = 1, 24)], shape(host))
  call MPI_Sendrecv(expected, 24, MPI_INTEGER, 0, 0, device, 24, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  call MPI_Isend(device(2, :), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  call MPI_Recv(row, 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  if (any(row /= expected(2, :))) error stop 'a section was sent wrongly'

  call MPI_Irecv(device(5, 4:1:-1), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  call MPI_Send(row, 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  expected(5, 4:1:-1) = row
  call MPI_Allreduce(device, host, 24, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
  if (any(host /= expected)) error stop 'a section was received wrongly'
  call MPI_Finalize()
end program
