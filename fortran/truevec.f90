! Exactly rounded sums for Fortran 2018. A program uses the module `truevec`, at the end of this file;
! docs/c-and-fortran.md describes it.

module truevec_detail_types
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(C) :: truevec_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: truevec_accumulator
    integer(c_int64_t) :: state(138) = 0
  end type
end module

module truevec_detail_real32
  use truevec_detail_types
  implicit none
  private
  integer, parameter :: wp = c_float
  character(*), parameter :: suffix = "_f32"
  include "for_kind.inc"
end module

module truevec_detail_real64
  use truevec_detail_types
  implicit none
  private
  integer, parameter :: wp = c_double
  character(*), parameter :: suffix = "_f64"
  include "for_kind.inc"
end module

module truevec
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_int, c_ptr, c_size_t
  use truevec_detail_types, only: truevec_accumulator, truevec_context
  use truevec_detail_real32
  use truevec_detail_real64
  implicit none
  private :: c_char, c_double, c_f_pointer, c_int, c_ptr, c_size_t

  interface
    subroutine truevec_context_create(backend, ctx, stat) bind(C, name="truevec_f_create")
      import
      character(kind=c_char, len=*), intent(in) :: backend
      type(truevec_context), intent(out) :: ctx
      integer(c_int), intent(out), optional :: stat
    end subroutine

    subroutine truevec_context_destroy(ctx) bind(C, name="truevec_f_destroy")
      import
      type(truevec_context), intent(inout) :: ctx
    end subroutine

    subroutine truevec_accumulator_merge(sum, other) bind(C, name="truevec_f_merge")
      import
      type(truevec_accumulator), intent(inout) :: sum
      type(truevec_accumulator), intent(in) :: other
    end subroutine

    real(c_double) function truevec_accumulator_value(sum) bind(C, name="truevec_f_value")
      import
      type(truevec_accumulator), intent(in) :: sum
    end function

    real(c_double) function truevec_accumulator_root(sum) bind(C, name="truevec_f_root")
      import
      type(truevec_accumulator), intent(in) :: sum
    end function

    subroutine truevec_accumulator_all_reduce(sums, comm, stat) bind(C, name="truevec_f_all_reduce")
      import
      type(truevec_accumulator), intent(inout), contiguous :: sums(..)
      integer(c_int), intent(in) :: comm
      integer(c_int), intent(out), optional :: stat
    end subroutine
  end interface

  !$omp declare reduction(+ : truevec_accumulator : truevec_accumulator_merge(omp_out, omp_in))

contains

  ! The message of this thread's last failure.
  function truevec_last_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function last_error(length) bind(C, name="truevec_f_last_error")
        import
        integer(c_size_t), intent(out) :: length
      end function
    end interface
    integer(c_size_t) :: length
    type(c_ptr) :: first

    first = last_error(length)
    call c_f_pointer(first, letters, [length])
    allocate (character(length) :: message)
    message = transfer(letters, message)
  end function
end module
