program main
  use truevec
  print "('sum ', i0)", nint(truevec_sum([1d100, 3d0, -1d100]))
end program
