! The procedures for reals of kind `wp`, whose names in C++ end in `suffix`. Those that take
! a communicator are procedures of their own, so that only a program that calls one needs MPI.

abstract interface
  real(wp) function of_one(x, ctx, stat) bind(C)
    import
    real(wp), intent(in) :: x(..)
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  real(wp) function of_one_over(x, comm, ctx, stat) bind(C)
    import
    real(wp), intent(in) :: x(..)
    integer(c_int), intent(in) :: comm
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  real(wp) function of_two(x, y, ctx, stat) bind(C)
    import
    real(wp), intent(in) :: x(..), y(..)
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  real(wp) function of_two_over(x, y, comm, ctx, stat) bind(C)
    import
    real(wp), intent(in) :: x(..), y(..)
    integer(c_int), intent(in) :: comm
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  real(wp) function of_spread(x, ctx, correction, stat) bind(C)
    import
    real(wp), intent(in) :: x(..)
    integer(c_int), intent(in), optional :: correction
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  real(wp) function of_spread_over(x, comm, ctx, correction, stat) bind(C)
    import
    real(wp), intent(in) :: x(..)
    integer(c_int), intent(in) :: comm
    integer(c_int), intent(in), optional :: correction
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  integer(c_int64_t) function of_index(x, ctx, stat) bind(C)
    import
    real(wp), intent(in) :: x(..)
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  integer(c_int64_t) function of_index_over(x, comm, ctx, stat) bind(C)
    import
    real(wp), intent(in) :: x(..)
    integer(c_int), intent(in) :: comm
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end function

  subroutine adds_one(sum, x, ctx, stat) bind(C)
    import
    type(truevec_accumulator), intent(inout) :: sum
    real(wp), intent(in) :: x(..)
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end subroutine

  subroutine adds_two(sum, x, y, ctx, stat) bind(C)
    import
    type(truevec_accumulator), intent(inout) :: sum
    real(wp), intent(in) :: x(..), y(..)
    type(truevec_context), intent(in), optional :: ctx
    integer(c_int), intent(out), optional :: stat
  end subroutine
end interface

procedure(of_one), bind(C, name="truevec_f_sum" // suffix) :: sum_here
procedure(of_one_over), bind(C, name="truevec_f_sum_over" // suffix) :: sum_over
public :: truevec_sum
interface truevec_sum
  procedure :: sum_here, sum_over
end interface

procedure(of_one), bind(C, name="truevec_f_norm" // suffix) :: norm_here
procedure(of_one_over), bind(C, name="truevec_f_norm_over" // suffix) :: norm_over
public :: truevec_norm
interface truevec_norm
  procedure :: norm_here, norm_over
end interface

procedure(of_one), bind(C, name="truevec_f_mean" // suffix) :: mean_here
procedure(of_one_over), bind(C, name="truevec_f_mean_over" // suffix) :: mean_over
public :: truevec_mean
interface truevec_mean
  procedure :: mean_here, mean_over
end interface

procedure(of_one), bind(C, name="truevec_f_min" // suffix) :: min_here
procedure(of_one_over), bind(C, name="truevec_f_min_over" // suffix) :: min_over
public :: truevec_min
interface truevec_min
  procedure :: min_here, min_over
end interface

procedure(of_one), bind(C, name="truevec_f_max" // suffix) :: max_here
procedure(of_one_over), bind(C, name="truevec_f_max_over" // suffix) :: max_over
public :: truevec_max
interface truevec_max
  procedure :: max_here, max_over
end interface

procedure(of_index), bind(C, name="truevec_f_argmin" // suffix) :: argmin_here
procedure(of_index_over), bind(C, name="truevec_f_argmin_over" // suffix) :: argmin_over
public :: truevec_argmin
interface truevec_argmin
  procedure :: argmin_here, argmin_over
end interface

procedure(of_index), bind(C, name="truevec_f_argmax" // suffix) :: argmax_here
procedure(of_index_over), bind(C, name="truevec_f_argmax_over" // suffix) :: argmax_over
public :: truevec_argmax
interface truevec_argmax
  procedure :: argmax_here, argmax_over
end interface

procedure(of_two), bind(C, name="truevec_f_dot" // suffix) :: dot_here
procedure(of_two_over), bind(C, name="truevec_f_dot_over" // suffix) :: dot_over
public :: truevec_dot
interface truevec_dot
  procedure :: dot_here, dot_over
end interface

procedure(of_two), bind(C, name="truevec_f_squared_distance" // suffix) :: squared_distance_here
procedure(of_two_over), bind(C, name="truevec_f_squared_distance_over" // suffix) :: squared_distance_over
public :: truevec_squared_distance
interface truevec_squared_distance
  procedure :: squared_distance_here, squared_distance_over
end interface

procedure(of_two), bind(C, name="truevec_f_distance" // suffix) :: distance_here
procedure(of_two_over), bind(C, name="truevec_f_distance_over" // suffix) :: distance_over
public :: truevec_distance
interface truevec_distance
  procedure :: distance_here, distance_over
end interface

procedure(of_spread), bind(C, name="truevec_f_var" // suffix) :: var_here
procedure(of_spread_over), bind(C, name="truevec_f_var_over" // suffix) :: var_over
public :: truevec_var
interface truevec_var
  procedure :: var_here, var_over
end interface

procedure(of_spread), bind(C, name="truevec_f_stddev" // suffix) :: stddev_here
procedure(of_spread_over), bind(C, name="truevec_f_stddev_over" // suffix) :: stddev_over
public :: truevec_stddev
interface truevec_stddev
  procedure :: stddev_here, stddev_over
end interface

procedure(adds_one), bind(C, name="truevec_f_add" // suffix) :: add
public :: truevec_accumulator_add
interface truevec_accumulator_add
  procedure :: add
end interface

procedure(adds_two), bind(C, name="truevec_f_add_product" // suffix) :: add_product
public :: truevec_accumulator_add_product
interface truevec_accumulator_add_product
  procedure :: add_product
end interface
