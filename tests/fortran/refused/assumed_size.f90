! At run time, gfortran describes this array as it does an empty section.
subroutine assumed_size(a)
  use truevec
  real :: a(*)
  print *, truevec_sum(a)
end subroutine
