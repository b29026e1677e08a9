! Two ranks. Rank 0 prints its process id, and then stays where the first argument says.
module halo
  use MODULE
  implicit none
  real(8) :: big(1000000)
contains
  subroutine edges()
    integer :: ierr
    call mpi_send(big, size(big), mpi_double_precision, 1, 1, mpi_comm_world, ierr)
    if (ierr /= 0) stop 1
  end subroutine
end module

program calls
  use halo
  implicit none
  integer :: ierr, rank
  real(8) :: total
  character :: scene
  call mpi_init(ierr)
  call mpi_comm_rank(mpi_comm_world, rank, ierr)
  call get_command_argument(1, scene)
  call mpi_bcast(big, 100, mpi_double_precision, 0, mpi_comm_world, ierr)
  if (rank == 0) print '(i0)', getpid()
  flush(6)
  call mpi_barrier(mpi_comm_world, ierr)
  if (rank == 1) call sleep(600)
  if (scene == 's') call edges()
  if (scene == 'a') call mpi_allreduce(big(1), total, 1, mpi_double_precision, mpi_sum, mpi_comm_world, ierr)
  call mpi_finalize(ierr)
end program
