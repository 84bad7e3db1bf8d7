# Writes the reductions that take `dim` or `mask`: a function for each kind, and with `dim` for each
# rank up to 7, past which they would triple the time to build. They are module procedures, since C
# can neither return an array nor take a default logical.

# Takes `kind`, `name`, `inputs` and `draft` from the caller. The arguments after the result's
# extents are the function's own.
function(truevec_fortran_masked procedure shape extents)
  set(result "real(${kind})")
  if(name MATCHES "^arg")
    set(result "integer(c_int64_t)")
  endif()
  list(GET inputs -1 y)
  list(TRANSFORM inputs APPEND ${shape} OUTPUT_VARIABLE arrays)
  list(JOIN arrays ", " arrays)
  set(lines "real(${kind}), intent(in) :: ${arrays}")
  set(passed "mask=mask, ctx=ctx, stat=stat")
  if("dim" IN_LIST ARGN)
    list(APPEND lines "integer(c_int), intent(in) :: dim" "logical, intent(in), optional :: mask(..)")
    string(APPEND passed ", dim=dim")
  else()
    list(APPEND lines "logical, intent(in) :: mask(..)")
  endif()
  if("correction" IN_LIST ARGN)
    list(APPEND lines "integer(c_int), intent(in), optional :: correction")
    string(APPEND passed ", correction=correction")
  endif()
  list(JOIN lines "\n  " lines)
  list(JOIN ARGN ", " arguments)
  file(APPEND ${draft}.interface "
private :: ${procedure}
interface truevec_${name}
  module procedure ${procedure}
end interface
")
  file(APPEND ${draft}.functions "
function ${procedure}(${arguments}) result(r)
  ${lines}
  type(truevec_context), intent(in), optional :: ctx
  integer(c_int), intent(out), optional :: stat
  ${result} :: r${extents}
  call truevec_f_masked(\"${name}\" // c_null_char, x, ${y}, r, &
                        ${passed})
end function
")
endfunction()

function(truevec_write_fortran_masked folder)
  set(draft ${folder}/masked.draft)
  file(WRITE ${draft}.interface "")
  file(WRITE ${draft}.functions "")
  set(types f32 f64)
  set(kinds c_float c_double)
  foreach(name sum norm mean min max argmin argmax dot squared_distance distance var stddev)
    set(inputs x)
    if(name MATCHES "dot|distance")
      set(inputs x y)
    endif()
    set(with_mask ${inputs} mask ctx stat)
    set(with_dim ${inputs} dim mask ctx stat)
    # An integer after x is the correction, so `dim` is a keyword. These orders leave no two
    # functions that one call could mean.
    if(name MATCHES "var|stddev")
      set(with_mask x mask correction stat ctx)
      set(with_dim x ctx stat correction dim mask)
    endif()
    foreach(type kind IN ZIP_LISTS types kinds)
      truevec_fortran_masked(${name}_mask_${type} "(..)" "" ${with_mask})
      set(extents "")
      foreach(last RANGE 6)
        math(EXPR rank "${last} + 1")
        if(last GREATER 0)
          list(APPEND extents "size(x, merge(${last}, ${rank}, ${last} < dim), c_int64_t)")
          list(JOIN extents ", &\n    " joined)
          set(joined "(${joined})")
        else()
          set(joined "")
        endif()
        string(REPEAT ",:" ${last} others)
        truevec_fortran_masked(${name}_dim${rank}_${type} "(:${others})" "${joined}" ${with_dim})
      endforeach()
    endforeach()
  endforeach()
  foreach(part interface functions)
    file(COPY_FILE ${draft}.${part} ${folder}/masked_${part}.inc ONLY_IF_DIFFERENT)
  endforeach()
endfunction()
