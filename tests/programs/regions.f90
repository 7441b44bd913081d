! One of two threads has 50 ms more work, in each of four loops.
subroutine smooth()
  use omp_lib
  integer :: i
  double precision :: start
  !$omp parallel do num_threads(2) private(start)
  do i = 1, 2
    start = omp_get_wtime()
    do while (omp_get_wtime() - start < 0.05 * i - 0.04)
    end do
  end do
end subroutine

program regions
  integer :: turn
  do turn = 1, 4
    call smooth()
  end do
end program
