! Times the Fortran module and the C functions beside the intrinsics that they replace, on a grid of
! temperatures with a mask for the sea. Results are checked against quadruple precision.

module perf_work
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: real64, real128
  use truevec
  implicit none

  character(*), parameter :: works(*) = [character(16) :: 'sum', 'dot', 'norm', 'var', 'max', &
    'C sum', 'C dot', 'C norm', 'section', 'accumulator', 'dim=1', 'dim=2', 'mask', 'mask, dim=1', &
    'mask, dim=2', 'matmul']
  integer, parameter :: factors = 16
  real(real64), allocatable :: field(:, :), area(:, :), modes(:, :)
  logical, allocatable :: sea(:, :)
  type(c_ptr) :: context

  abstract interface
    integer(c_int) function of_one(context, n, x, stride, memory, total) bind(c)
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: n, stride
      integer(c_int), value :: memory
      real(c_double) :: x(*), total
    end function
  end interface
  procedure(of_one), bind(c, name='truevec_sum_f64') :: c_sum
  procedure(of_one), bind(c, name='truevec_norm_f64') :: c_norm
  interface
    integer(c_int) function c_dot(context, n, x, x_stride, y, y_stride, memory, total) &
      bind(c, name='truevec_dot_f64')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: n, x_stride, y_stride
      integer(c_int), value :: memory
      real(c_double) :: x(*), y(*), total
    end function
    integer(c_int) function c_create(backend, context) bind(c, name='truevec_context_create')
      import
      character(kind=c_char) :: backend(*)
      type(c_ptr) :: context
    end function
  end interface

contains

  subroutine make_grid(east, north)
    integer, intent(in) :: east, north
    real(real64) :: noise(east), along(east), latitude
    integer :: i, j
    if (allocated(field)) deallocate (field, area, modes, sea)
    allocate (field(east, north), area(east, north), modes(north, factors), sea(east, north))
    along = [(6.28_real64 * i / east, i=1, east)]
    do j = 1, north
      latitude = 3.14_real64 * ((j - 0.5_real64) / north - 0.5_real64)
      call random_number(noise)
      field(:, j) = 250 + 50 * cos(latitude) + 3 * sin(5 * along) + noise
      area(:, j) = cos(latitude) * (1 + noise / 100)
      sea(:, j) = sin(3 * along + 7 * latitude) + cos(11 * latitude) + noise / 4 > -0.5
      modes(j, :) = cos([(i * latitude, i=1, factors)])
    end do
  end subroutine

  subroutine exactly(work, r)
    integer, intent(in) :: work
    real(real64), allocatable, intent(inout) :: r(:)
    integer(c_int64_t), parameter :: one = 1
    integer(c_int64_t) :: n
    n = size(field)
    select case (work)
    case (1); r = [truevec_sum(field)]
    case (2); r = [truevec_dot(field, area)]
    case (3); r = [truevec_norm(field)]
    case (4); r = [truevec_var(field)]
    case (5); r = [truevec_max(field)]
    case (6); if (c_sum(context, n, field, one, 0, r(1)) /= 0) error stop
    case (7); if (c_dot(context, n, field, one, area, one, 0, r(1)) /= 0) error stop
    case (8); if (c_norm(context, n, field, one, 0, r(1)) /= 0) error stop
    case (9); r = [truevec_sum(field(2:size(field, 1) - 1, 2:))]
    case (10)
      block
        type(truevec_accumulator) :: total
        call truevec_accumulator_add(total, field)
        r = [truevec_accumulator_value(total)]
      end block
    case (11); r = truevec_sum(field, 1)
    case (12); r = truevec_sum(field, 2)
    case (13); r = [truevec_sum(field, mask=sea)]
    case (14); r = truevec_sum(field, 1, sea)
    case (15); r = truevec_sum(field, 2, sea)
    case (16); r = reshape(truevec_matmul(field, modes), [size(field, 1) * factors])
    end select
  end subroutine

  subroutine plainly(work, r)
    integer, intent(in) :: work
    real(real64), allocatable, intent(inout) :: r(:)
    associate (x => field, y => area, b => modes)
      include 'intrinsics.inc'
    end associate
  end subroutine

  function rounded_once(work) result(rounded)
    integer, intent(in) :: work
    real(real64), allocatable :: rounded(:)
    real(real128), allocatable :: x(:, :), y(:, :), b(:, :), r(:)
    allocate (x, source=real(field, real128))
    allocate (y, source=real(area, real128))
    allocate (b, source=real(modes, real128))
    allocate (r(1))
    include 'intrinsics.inc'
    rounded = real(r, real64)
  end function

end module

program perf_fortran
  use, intrinsic :: iso_fortran_env, only: int64
  use perf_work
  implicit none
  integer, parameter :: grids(2, 3) = reshape([32, 16, 360, 180, 2880, 1440], [2, 3])
  character(8) :: argument
  character(16) :: cells(size(works), size(grids, 2))
  integer :: used, grid, work, status

  used = size(grids, 2)
  if (command_argument_count() > 0) then
    call get_command_argument(1, argument)
    read (argument, *, iostat=status) used
    if (status /= 0 .or. used < 1 .or. used > size(grids, 2)) error stop 'give 1 to 3 grids'
  end if
  call random_init(repeatable=.true., image_distinct=.false.)
  if (c_create('cpu'//c_null_char, context) /= 0) error stop
  do grid = 1, used
    call make_grid(grids(1, grid), grids(2, grid))
    do work = 1, size(works)
      write (cells(work, grid), '(f16.2)') ratio(work)
    end do
  end do

  print '(a, *(:, 1x, i0, " x ", i0, " |"))', '| work |', grids(:, :used)
  print '(a)', '|---|'//repeat('---:|', used)
  do work = 1, size(works)
    print '(*(a))', '| ', trim(works(work)), ' |', &
      (' '//trim(adjustl(cells(work, grid)))//' |', grid=1, used)
  end do

contains

  real(real64) function ratio(work)
    integer, intent(in) :: work
    real(real64), allocatable :: ours(:), theirs(:)
    real(real64) :: ratios(9)
    integer(int64) :: ticks(3)
    integer :: round, i
    allocate (ours(1), theirs(1))
    do round = 1, size(ratios)
      call system_clock(ticks(1))
      do i = 0, 2**19 / size(field)
        call exactly(work, ours)
      end do
      call system_clock(ticks(2))
      do i = 0, 2**19 / size(field)
        call plainly(work, theirs)
      end do
      call system_clock(ticks(3))
      ratios(round) = real(ticks(2) - ticks(1), real64) / real(ticks(3) - ticks(2), real64)
    end do
    if (.not. all(abs(ours - rounded_once(work)) <= 0)) error stop works(work)//' is wrong'
    ratio = minval(ratios, [(2 * count(ratios <= ratios(i)) > size(ratios), i=1, size(ratios))])
  end function

end program
