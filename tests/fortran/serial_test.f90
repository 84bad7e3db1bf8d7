! With any argument, it makes a bad call without `stat`, which must end the program.
program serial_test
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use checks
  use truevec
  implicit none

  type :: body
    integer :: label
    real(real64) :: mass
  end type

  real(real64) :: cube(4, 5, -1:4), none(0)
  real(real32) :: tie(3) = [2.0**24, 1.0, 2.0**(-100)]
  type(body) :: bodies(3) = [body(1, 1d100), body(2, 3d0), body(3, -1d100)]
  type(truevec_context) :: ctx
  type(truevec_accumulator) :: total, other
  character(8) :: padded = "cpu"
  integer :: i, stat

  if (command_argument_count() > 0) cube = truevec_max(none)
  cube = reshape([(real(mod(37 * i, 121), real64), i=1, 120)], shape(cube))

  call expect(truevec_sum(tie) == 16777218.0, "one rounding")
  call expect(truevec_sum(bodies%mass) == 3, "a component")
  call expect(truevec_sum(none) == 0 .and. truevec_sum(2.5) == 2.5, "nothing, and a scalar")
  call expect(truevec_sum(cube) == sum(cube), "three dimensions")
  associate (part => cube(4:1:-2, 2:5, ::3), next => cube(1:2, 1:4, 0:1))
    call expect(truevec_sum(part) == sum(part), "a section")
    call expect(truevec_mean(part) == sum(part) / 16, "mean")
    call expect(truevec_dot(part, next) == sum(part * next), "dot")
    call expect(truevec_norm(part) == sqrt(sum(part**2)), "norm")
    call expect(truevec_squared_distance(part, next) == sum((part - next)**2), "squared_distance")
    call expect(truevec_distance(part, next) == sqrt(sum((part - next)**2)), "distance")
    call expect(truevec_min(part) == minval(part) .and. truevec_max(part) == maxval(part), "extremes")
    call expect(truevec_argmin(part) == minloc(pack(part, .true.), 1), "argmin")
    call expect(truevec_argmax(part) == maxloc(pack(part, .true.), 1), "argmax")
    call truevec_accumulator_add_product(total, part, next)
    call truevec_accumulator_add(total, part)
    call expect(truevec_accumulator_value(total) == sum(part * next + part), "arrays accumulate")
  end associate
  call expect(truevec_var([1.0, 2.0, 6.0], correction=1) == 7, "var")
  call expect(truevec_stddev([1d0, 5d0]) == 2, "stddev")
  call expect(truevec_var([1d0, 2d0, 3d0], 1) == 1, "a correction by position")
  call expect(truevec_stddev([1.0, 3.0, 5.0], 1) == 2, "the same for stddev")

  ! Of bounds known only at run time, gfortran gives the extent as last - first + 1, even below 0.
  total = truevec_accumulator()
  do i = 1, -2, -1
    call expect(truevec_sum(tie(2:i)) == 0, "an empty section")
    call expect(truevec_dot(cube(:, 2:i, 2:i), cube(:, 2:i, 2:1)) == 0, "empty in two dimensions")
    call truevec_accumulator_add(total, cube(:, 1, 2:i))
  end do
  call expect(truevec_accumulator_value(total) == 0, "empty sections accumulate")
  call expect(truevec_sum(reshape(tie, [3, (1, i=2, 15)])) == 16777218.0, "the greatest rank")
  block
    real(real32) :: deep(3, 3, 3, 3, 3, 3, 3, 3, 3) = 1
    call truevec_accumulator_add(total, deep(:2, :2, :2, :2, :2, :2, :2, :2, :2))
    call expect(truevec_accumulator_value(total) == 2**9, "a section with gaps in nine dimensions")
    call truevec_accumulator_add_product(total, deep(:, :, :2, :, :, :, :, :, 1), &
                                         2 * deep(:, :, :2, :, :, :, :, :, 1))
    call expect(truevec_accumulator_value(total) == 2**9 + 4 * 3**7, "gaps in one factor alone")
  end block

  total = truevec_accumulator()
  !$omp parallel do reduction(+ : total) num_threads(3)
  do i = 1, 300
    call truevec_accumulator_add(total, bodies(mod(i, 3) + 1)%mass)
  end do
  call truevec_accumulator_add_product(other, 10.0, 10.0)
  call truevec_accumulator_merge(total, other)
  call expect(truevec_accumulator_root(total) == 20, "an OpenMP reduction")

  associate (a => cube(4:1:-1, 2:4, 0), b => cube(1:3, :, 2), x => cube(1, 1:3, 1))
    call expect(all(truevec_matmul(a, b) == matmul(a, b)), "a product of sections")
    call expect(all(truevec_matmul(a, x) == matmul(a, x)), "a matrix by a vector")
    call expect(all(truevec_matmul(x, b) == matmul(x, b)), "a vector by a matrix")
    call expect(all(truevec_matmul(a(:, 2:1), b(2:1, :)) == 0), "a product of no terms")
    call expect(all(truevec_matmul([1, 3, 4], [3, 1, 2], [2d0, 1d0, 5d0], x) &
                    == [2 * x(3) + x(1), 5 * x(2)]), "a sparse product")
    call expect(all(truevec_matmul([1_int64, 2_int64], [2_int64], [3d0], b) == 3 * b(2:2, :)), &
                "a sparse product with long indices")
    call refused(sum(truevec_matmul(b, a, stat=stat)), "differ in length")
    call refused(sum(truevec_matmul([1, 2], [0], [1d0], x, stat=stat)), "columns(1) is 0")
  end associate
  call expect(all(truevec_matmul(reshape(tie, [1, 3]), [1.0, 1.0, 1.0]) == 16777218.0), &
              "a product is rounded once")

  call truevec_context_create(padded, ctx)
  call expect(truevec_sum(tie, ctx, stat) == 16777218.0, "a context")
  call expect(stat == 0, "stat after success")
  stat = 1
  call expect(truevec_var([1d0, 5d0], ctx, stat) == 4, "stat is no correction")
  call expect(stat == 0, "stat after a variance")
  call expect(truevec_var([1d0, 5d0], 1, ctx, stat) == 8, "every argument by position")
  call expect(truevec_var([1d0, 5d0], ctx, correction=1) == 8, "a context and a correction")
  call truevec_context_destroy(ctx)
  call refused(truevec_sum(cube, ctx, stat), "ctx was not created")
  call refused(truevec_dot(cube(:, 1, 1), cube(1, :, 1), stat=stat), "differ in shape")
  call refused(truevec_max(none, stat=stat), "empty")
  call truevec_context_create("abacus", ctx, stat)
  call expect(stat /= 0 .and. index(truevec_last_error(), "abacus") > 0, "an unknown backend")

contains

  subroutine refused(result, cause)
    real(real64), intent(in) :: result
    character(*), intent(in) :: cause
    call expect(stat /= 0 .and. ieee_is_nan(result), cause)
    call expect(index(truevec_last_error(), cause) > 0, truevec_last_error())
  end subroutine
end program
