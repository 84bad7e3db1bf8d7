! To the intrinsic `sum`, this 1 is a dimension. It must not be taken for a communicator.
subroutine integer_by_position(a)
  use truevec
  real :: a(2, 3)
  print *, truevec_sum(a, 1)
end subroutine
