module heat
contains
  subroutine diffuse(grid)
    real(8) :: grid(:)
    integer :: i
    do i = 2, size(grid) - 1
      grid(i) = blend(grid(i - 1), grid(i + 1))
    end do
  end subroutine

  pure real(8) function blend(a, b)
    real(8), intent(in) :: a, b
    blend = sqrt(a * a + b * b) / 1.5d0
  end function
end module

subroutine old_style(total)
  real(8) :: total
  integer :: i
  do i = 1, 200000
    total = total / 1.000001d0 + 1
  end do
end subroutine

program simulation
  use heat
  real(8) :: grid(100000), total, now
  grid = 1
  total = 0
  now = 0
  do while (now < 0.3)
    call diffuse(grid)
    call old_style(total)
    call cpu_time(now)
  end do
  print *, sum(grid) + total
end program
