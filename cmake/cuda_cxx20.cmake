# Makes the .cu files that link `target` C++20. The installed package includes this file too.
# From 3.25.2 on, CMake knows nvcc's flag and takes the standard from cxx_std_20.
function(truevec_pass_cxx20_to_nvcc target)
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_OPTIONS
      "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>>")
  endif()
endfunction()
