program nest
  implicit none
  real(8) :: grid(256, 256), now
  grid = 1
  now = 0
  do while (now < 0.25)
    call relax(grid, 256)
    call cpu_time(now)
  end do
  print *, grid(9, 9)
end program

subroutine relax(grid, n)
  implicit none
  integer :: n, i, j
  real(8) :: grid(n, n)
  do j = 1, n ! columns
    do i = 2, n ! rows
      grid(i, j) = grid(i - 1, j) / 3 + 1
    end do
  end do
end subroutine
