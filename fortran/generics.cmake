# Writes the module's generic procedures, with an interface for each kind, rank and list of
# arguments. Those that differ only in an array's rank share a C function.
#
# Ranks are spelt out because, as an argument of assumed rank, gfortran's empty section x(2:0) cannot
# be told from an array of assumed size. This way the compiler refuses the second. And interfaces are
# spelt out because gfortran 12 passes wrong descriptors to procedures that share an abstract one.

# Appends an interface of truevec_<name> to `draft`. It takes `kind`, `shape` and `comm_type` from the
# caller. An empty `result` makes it a subroutine.
function(truevec_fortran_interface name symbol result)
  set(x "real(${kind}), intent(in) :: x${shape}")
  set(y "real(${kind}), intent(in) :: y${shape}")
  set(values "real(${kind}), intent(inout) :: values${shape}")
  # Any type, since C has no default logical.
  set(mask "type(*), intent(in), optional :: mask(..)")
  set(sum "type(truevec_accumulator), intent(inout) :: sum")
  set(sums "type(truevec_accumulator), intent(inout) :: sums${shape}")
  if(shape)
    string(REPLACE " ::" ", contiguous ::" sums "${sums}")
  endif()
  set(comm "${comm_type}, intent(in) :: comm")
  set(ctx "type(truevec_context), intent(in), optional :: ctx")
  set(stat "integer(c_int), intent(out), optional :: stat")
  # The correction where it comes second. Under one name, a call by keyword would be ambiguous.
  set(ddof "integer(c_int), intent(in) :: ddof")
  set(correction "integer(c_int), intent(in), optional :: correction")

  math(EXPR count "${count} + 1")
  set(procedure subroutine)
  set(lines import)
  foreach(argument IN LISTS ARGN)
    list(APPEND lines "${${argument}}")
  endforeach()
  if(result)
    set(procedure function)
    list(APPEND lines "${result} :: truevec_f_${count}")
  endif()
  list(JOIN ARGN ", " arguments)
  list(JOIN lines "\n    " lines)
  set(count ${count} PARENT_SCOPE)
  file(APPEND ${draft} "
interface truevec_${name}
  ${procedure} truevec_f_${count}(${arguments}) bind(C, name=\"truevec_f_${symbol}\")
    ${lines}
  end ${procedure}
end interface
")
endfunction()

# One reduction: on this rank, over mpi_f08's communicator, and over an integer one. That comes
# last, so that no integer after the arrays is taken for it.
macro(truevec_fortran_reduction name symbol result first last)
  truevec_fortran_interface(${name} ${symbol} ${result} ${first} ctx stat ${last})
  set(comm_type "type(MPI_Comm)")
  truevec_fortran_interface(${name} ${symbol}_over ${result} ${first} comm ctx stat ${last} mask)
  set(comm_type "integer(c_int)")
  truevec_fortran_interface(${name} ${symbol}_over_integer ${result} ${first} ctx stat ${last} mask
    comm)
endmacro()

function(truevec_write_fortran_generics output)
  set(draft ${output}.draft)
  file(WRITE ${draft} "")
  set(count 0)
  set(types f32 f64)
  set(kinds c_float c_double)
  set(shape "")
  set(passed scalar)
  foreach(rank RANGE 15)
    foreach(type kind IN ZIP_LISTS types kinds)
      set(S ${type}_${passed})
      set(real "real(${kind})")
      foreach(name sum norm mean min max)
        truevec_fortran_reduction(${name} ${name}_${S} ${real} x "")
      endforeach()
      foreach(name argmin argmax)
        truevec_fortran_reduction(${name} ${name}_${S} "integer(c_int64_t)" x "")
      endforeach()
      foreach(name dot squared_distance distance)
        truevec_fortran_reduction(${name} ${name}_${S} ${real} "x;y" "")
      endforeach()
      foreach(name var stddev)
        truevec_fortran_reduction(${name} ${name}_${S} ${real} x correction)
        truevec_fortran_reduction(${name} ${name}_corrected_${S} ${real} "x;ddof" "")
      endforeach()
      truevec_fortran_interface(accumulator_add add_${S} "" sum x ctx stat)
      truevec_fortran_interface(accumulator_add_product add_product_${S} "" sum x y ctx stat)
      foreach(comm_type "type(MPI_Comm)" "integer(c_int)")
        truevec_fortran_interface(all_reduce all_reduce_${S} "" values comm ctx stat)
      endforeach()
    endforeach()
    foreach(comm_type "type(MPI_Comm)" "integer(c_int)")
      truevec_fortran_interface(accumulator_all_reduce all_reduce_${passed} "" sums comm stat)
    endforeach()
    string(REPEAT ",:" ${rank} others)
    set(shape "(:${others})")
    set(passed array)
  endforeach()
  file(COPY_FILE ${draft} ${output} ONLY_IF_DIFFERENT)
endfunction()
