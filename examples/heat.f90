! Heat flows through a plate that is divided among the ranks. One part of it radiates, which costs
! more to work out, so the ranks that hold that part make the others wait.
program heat
  use mpi
  implicit none
  integer, parameter :: width = 600, height = 600
  double precision, allocatable :: plate(:, :), next(:, :)
  double precision :: change, largest_change
  integer :: rank, ranks, rows, step, steps, error
  character(16) :: argument

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call get_command_argument(1, argument)
  read (argument, *, iostat=error) steps
  if (error /= 0) steps = 2000
  rows = height/ranks
  allocate (plate(0:width + 1, 0:rows + 1), source=1d0)
  plate(0, :) = 2
  next = plate

  do step = 1, steps
    call exchange_edges(plate, rows, rank, ranks)
    call conduct(plate, next, width, rows, change)
    call radiate(next, width, min(rows, height/4 - rank*rows))
    plate = next
    call MPI_Allreduce(change, largest_change, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error)
  end do
  if (rank == 0) print '(a, es9.2)', 'last change:', largest_change
  call MPI_Finalize(error)

contains

  subroutine exchange_edges(plate, rows, rank, ranks)
    double precision, intent(inout), contiguous :: plate(0:, 0:)
    integer, intent(in) :: rows, rank, ranks
    integer :: above, below, error
    above = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    below = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
    call MPI_Sendrecv(plate(1, 1), width, MPI_DOUBLE_PRECISION, above, 0, plate(1, rows + 1), width, &
                      MPI_DOUBLE_PRECISION, below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(plate(1, rows), width, MPI_DOUBLE_PRECISION, below, 0, plate(1, 0), width, &
                      MPI_DOUBLE_PRECISION, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end subroutine

  subroutine conduct(old, new, width, rows, change)
    integer, intent(in) :: width, rows
    double precision, intent(in) :: old(0:width + 1, 0:rows + 1)
    double precision, intent(inout) :: new(0:width + 1, 0:rows + 1)
    double precision, intent(out) :: change
    integer :: x, y
    change = 0
    do y = 1, rows
      do x = 1, width
        new(x, y) = (old(x - 1, y) + old(x + 1, y) + old(x, y - 1) + old(x, y + 1))/4
        change = max(change, abs(new(x, y) - old(x, y)))
      end do
    end do
  end subroutine

  subroutine radiate(plate, width, rows)
    integer, intent(in) :: width, rows
    double precision, intent(inout) :: plate(0:width + 1, 0:*)
    integer :: x, y
    do y = 1, rows
      do x = 1, width
        plate(x, y) = plate(x, y) - 1d-6*plate(x, y)**3.9d0
      end do
    end do
  end subroutine

end program
