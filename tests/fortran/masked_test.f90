! dim= and mask= beside the intrinsics, on whole numbers, which those sum exactly too.
program masked_test
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: real64
  use checks
  use truevec
  implicit none

  real(real64) :: cube(4, 5, -1:4), table(3, 2), wide(4, 2)
  real :: tie(3) = [2.0**24, 1.0, 2.0**(-100)]
  logical :: wet(4, 5, 6)
  integer :: i, dim, stat

  cube = reshape([(real(mod(37 * i, 31), real64), i=1, 120)], shape(cube))
  wet = reshape([(mod(i * i, 7) < 3, i=1, 120)], shape(wet))
  wet(:, 2, 3) = .false.
  call compare(cube, cube(4:1:-1, :, :), wet)
  call compare(cube(4:1:-2, 2:5, ::2), cube(1:2, 1:4, 0:2), wet(2:3, 4:1:-1, 1:3))
  do i = 1, -1, -1
    call compare(cube(:, 2:i, :), cube(:, 2:1, :), wet(:, 2:i, :))
  end do

  call expect(truevec_sum(tie, 1) == 16777218.0, "a vector gives a scalar, rounded once")
  call expect(truevec_sum(tie, tie > 0) == 16777218.0, "a mask by position")
  call expect(truevec_sum(cube, .false.) == 0 .and. truevec_sum(cube, .true.) == sum(cube), "scalars")
  call expect(all(truevec_sum(reshape(tie, [(1, i=1, 6), 3]), 7) == 16777218.0), "rank 7")
  table = reshape([1, 2, 6, 5, 5, 5], shape(table))
  call expect(all(truevec_var(table, dim=1, correction=1) == [7, 0]), "var")
  call expect(all(truevec_stddev(table, dim=2, mask=table < 6) == [2d0, 1.5d0, 0d0]), "stddev")
  call expect(truevec_var(table, table < 5, correction=1) == 0.5, "var under a mask")
  wide = 9
  wide(4:1:-2, 2) = truevec_mean(table, 1)
  call expect(all(wide(:, 2) == [9, 5, 9, 3]), "a result that goes into a section")

  table(1, 1) = ieee_value(1d0, ieee_quiet_nan)
  call expect(ieee_is_nan(truevec_max(table, table /= 5)), "a NaN that the mask lets in")
  call expect(ieee_is_nan(truevec_sum(table, table /= 5)), "a sum of that NaN")
  call expect(ieee_is_nan(truevec_dot(0 * wide(:3, :2), table, table /= 5)), "that NaN in y")
  call expect(all(ieee_is_nan(truevec_mean(table, 1, table /= 6)) .eqv. [.true., .false.]), &
              "that NaN in one column")
  call expect(truevec_dot(1 + 0 * wide(:3, :2), table, table == 5) == 15, "a NaN in y, left out")
  call expect(ieee_is_nan(truevec_mean(table, table > 9)), "a mask that leaves nothing")
  call expect(truevec_sum(table, .not. ieee_is_nan(table)) == 23, "a NaN that it leaves out")
  call expect(ieee_is_nan(truevec_mean(table, .false.)), "the mean of nothing")

  dim = 4
  call refused(sum(truevec_sum(cube, dim, stat=stat)), "dim is 4")
  call refused(sum(truevec_sum(cube, dim - 4, wet, stat=stat)), "dim is 0")
  call refused(truevec_sum(cube, wet(:, :, 1), stat=stat), "mask differ in shape")
  call without_size(cube)

contains

  subroutine compare(x, y, mask)
    real(real64), intent(in) :: x(:, :, :), y(:, :, :)
    logical, intent(in) :: mask(:, :, :)

    call expect(truevec_sum(x, mask=mask) == sum(x, mask=mask), "sum")
    call expect(truevec_dot(x, y, mask) == sum(x * y, mask), "dot")
    call expect(truevec_min(x, mask) == minval(x, mask), "min")
    call expect(truevec_argmax(x, mask) == maxloc(pack(x, .true.), 1, pack(mask, .true.)), "argmax")
    do dim = 1, 3
      call expect(all(shape(truevec_sum(x, dim)) == pack(max(shape(x), 0), [1, 2, 3] /= dim)), &
                  "the shape")
      if (size(x) == 0 .and. size(x, dim) > 0) cycle
      call expect(all(truevec_sum(x, dim) == sum(x, dim)), "sum along")
      call expect(all(truevec_max(x, dim=dim) == maxval(x, dim)), "max along")
      call expect(all(truevec_argmin(x, dim) == minloc(x, dim)), "argmin along")
      call expect(all(truevec_dot(x, y, dim) == sum(x * y, dim)), "dot along")
      ! Under a mask, gfortran's own leave the results of an empty dimension unset.
      if (size(x, dim) == 0) then
        call expect(all(truevec_min(x, dim, mask) == huge(x)), "the least of no elements")
        cycle
      end if
      call expect(all(truevec_sum(x, dim, mask) == sum(x, dim, mask)), "sum, with both")
      call expect(all(truevec_min(x, mask=mask, dim=dim) == minval(x, dim, mask)), "min, with both")
      call expect(all(truevec_max(x, dim, mask) == maxval(x, dim, mask)), "max, with both")
      call expect(all(truevec_argmax(x, dim, mask) == maxloc(x, dim, mask)), "argmax, with both")
      call expect(all(truevec_distance(x, y, dim, mask) == sqrt(sum((x - y)**2, dim, mask))), &
                  "distance, with both")
    end do
  end subroutine

  subroutine without_size(x)
    real(real64), intent(in) :: x(*)
    call refused(truevec_sum(x, .true., stat=stat), "assumed size")
  end subroutine

  subroutine refused(result, cause)
    real(real64), intent(in) :: result
    character(*), intent(in) :: cause
    call expect(stat /= 0 .and. ieee_is_nan(result), cause)
    call expect(index(truevec_last_error(), cause) > 0, truevec_last_error())
  end subroutine
end program
