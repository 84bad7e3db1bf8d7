! Exactly rounded sums for Fortran 2018; docs/c-and-fortran.md describes them. The procedures are in
! serial.cpp, over_ranks.cpp, masked.cpp and products.cpp. Names that start with truevec_f_ are
! internal.

module truevec
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_float, c_int, c_int32_t, &
                                         c_int64_t, c_null_char, c_null_ptr, c_ptr, c_size_t
  implicit none
  ! Not private by default, which would hide the OpenMP reduction too.
  private :: c_char, c_double, c_f_pointer, c_float, c_int, c_int32_t, c_int64_t, c_null_char, &
             c_null_ptr, c_ptr, c_size_t

  type, bind(C) :: truevec_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, bind(C) :: truevec_accumulator
    integer(c_int64_t) :: state(138) = 0
  end type

  ! The same type as mpi_f08's, since both are bind(C) and alike in name and components. So this
  ! module needs no MPI to compile.
  type, bind(C), private :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  ! The reductions, all_reduce, and the accumulator's procedures on arrays. See generics.cmake.
  include "generics.inc"
  ! The reductions with dim or mask. See masked.cmake.
  include "masked_interface.inc"
  ! truevec_matmul. See products.cmake.
  include "products_interface.inc"

  interface
    subroutine truevec_f_masked(name, x, y, r, dim, mask, correction, ctx, stat) bind(C)
      import
      character(kind=c_char), intent(in) :: name(*)
      type(*), intent(in) :: x(..), y(..)
      type(*), intent(inout) :: r(..)
      integer(c_int), intent(in), optional :: dim, correction
      type(*), intent(in), optional :: mask(..)
      type(truevec_context), intent(in), optional :: ctx
      integer(c_int), intent(out), optional :: stat
    end subroutine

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
  end interface

  !$omp declare reduction(+ : truevec_accumulator : truevec_accumulator_merge(omp_out, omp_in))

contains

  include "masked_functions.inc"
  include "products_functions.inc"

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
