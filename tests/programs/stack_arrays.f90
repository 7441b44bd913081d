! Keeps that many megabytes on each thread's stack, and works three times as long under right().
subroutine relax(seconds, cells)
  real :: seconds, cells(1000), start, now
  integer :: i
  call cpu_time(start)
  do
    do i = 1, 300000
      cells(1) = sqrt(cells(1) + i)
    end do
    call cpu_time(now)
    if (now - start > seconds) exit
  end do
end subroutine

subroutine left(megabytes)
  integer :: megabytes
  real :: cells(megabytes * 250000)
  cells(1) = 0
  call relax(0.3, cells)
  if (cells(1) < 0) print *, 'left'
end subroutine

subroutine right(megabytes)
  integer :: megabytes
  real :: cells(megabytes * 250000)
  cells(1) = 0
  call relax(0.9, cells)
  if (cells(1) < 0) print *, 'right'
end subroutine

program stack_arrays
  character(16) :: argument
  integer :: megabytes
  call get_command_argument(1, argument)
  read (argument, *) megabytes
  !$omp parallel
  call right(megabytes)
  !$omp barrier
  call left(megabytes)
  !$omp end parallel
end program
