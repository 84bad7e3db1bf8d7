! This 1 is the dimension, as it is to the intrinsic `sum`. The 0 must not be taken for a
! communicator.
subroutine integer_by_position(a)
  use truevec
  real :: a(2, 3)
  print *, truevec_sum(a, 1, 0)
end subroutine
