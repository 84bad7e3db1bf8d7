# Writes the generic function truevec_matmul: its interface, and a function for each kind and rank.

# Takes `kind`, `type` and `draft` from the caller. The arguments after the extents of the result are
# the declarations of the factors.
function(truevec_fortran_product name symbol arguments extents)
  list(JOIN ARGN "\n  " factors)
  string(REGEX REPLACE "[^;]+" ":" shape "${extents}")
  list(JOIN shape "," shape)
  list(JOIN extents ", " extents)
  set(options "type(truevec_context), intent(in), optional :: ctx
  integer(c_int), intent(out), optional :: stat")
  file(APPEND ${draft}.interface "
private :: ${name}
interface truevec_matmul
  module procedure ${name}
end interface
")
  file(APPEND ${draft}.functions "
function ${name}(${arguments}, ctx, stat) result(c)
  ${factors}
  ${options}
  real(${kind}) :: c(${extents})
  interface
  subroutine ${name}_c(${arguments}, c, ctx, stat) bind(C, name=\"truevec_f_${symbol}_${type}\")
  import :: ${kind}, c_int, c_int32_t, c_int64_t, truevec_context
  ${factors}
  real(${kind}), intent(inout) :: c(${shape})
  ${options}
  end subroutine
  end interface
  call ${name}_c(${arguments}, c, ctx, stat)
end function
")
endfunction()

function(truevec_write_fortran_products folder)
  set(draft ${folder}/products.draft)
  file(WRITE ${draft}.interface "")
  file(WRITE ${draft}.functions "")
  set(types f32 f64)
  set(kinds c_float c_double)
  set(rows "size(a, 1, c_int64_t)")
  set(sparse_rows "max(size(offsets, 1, c_int64_t) - 1, 0_c_int64_t)")
  set(columns "size(b, 2, c_int64_t)")
  foreach(type kind IN ZIP_LISTS types kinds)
    set(real "real(${kind}), intent(in) ::")
    truevec_fortran_product(matrices_${type} matmul "a, b" "${rows};${columns}" "${real} a(:,:), b(:,:)")
    truevec_fortran_product(by_vector_${type} matmul "a, b" "${rows}" "${real} a(:,:), b(:)")
    truevec_fortran_product(vector_by_${type} matmul "a, b" "${columns}" "${real} a(:), b(:,:)")
    foreach(bits 32 64)
      set(indices "integer(c_int${bits}_t), intent(in) :: offsets(:), columns(:)")
      truevec_fortran_product(csr${bits}_${type} csr_matmul "offsets, columns, values, b"
        "${sparse_rows};${columns}" "${indices}" "${real} values(:), b(:,:)")
      truevec_fortran_product(csr${bits}_by_vector_${type} csr_matmul "offsets, columns, values, b"
        "${sparse_rows}" "${indices}" "${real} values(:), b(:)")
    endforeach()
  endforeach()
  foreach(part interface functions)
    file(COPY_FILE ${draft}.${part} ${folder}/products_${part}.inc ONLY_IF_DIFFERENT)
  endforeach()
endfunction()
