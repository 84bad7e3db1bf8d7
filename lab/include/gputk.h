#pragma once

// A stand-in for libgputk, the support library of CUDA course labs. Link with -ltruevec_lab.

#include "truevec/detail/lab.hpp"

using gpuTKArg_t = ::truevec::lab::Arguments;
using gpuTKReal_t = float;
using gpuTKBool = bool;
#define gpuTKTrue true
#define gpuTKFalse false
#define gpuTKAssert assert

#define gpuTKArg_read ::truevec::lab::read_arguments
#define gpuTKArg_getInputFile ::truevec::lab::input_file
#define gpuTKArg_getInputCount(arguments) ((arguments).input_count)
#define gpuTKArg_getOutputFile(arguments) ((arguments).output)
#define gpuTKArg_getExpectedOutputFile(arguments) ((arguments).expected)
#define gpuTKArg_getType(arguments) ((arguments).kind)

#define gpuTKImport(...) ::truevec::lab::import_array(TRUEVEC_LAB_SITE, __VA_ARGS__)
#define gpuTKImport_flag ::truevec::lab::import_flag
#define gpuTKExport ::truevec::lab::export_array
#define gpuTKSolution ::truevec::lab::solution

#define gpuTKLog(level, ...) TRUEVEC_LAB_CALL(log, #level, __VA_ARGS__)
#define gpuTKTime_start(kind, ...) TRUEVEC_LAB_TIMER(start_timer, #kind, __VA_ARGS__)
#define gpuTKTime_stop(kind, ...) TRUEVEC_LAB_TIMER(stop_timer, #kind, __VA_ARGS__)

#define gpuTKString ::truevec::lab::message
#define gpuTKPath_join(...) ::truevec::lab::copy_of(::truevec::lab::join("/", __VA_ARGS__))
#define gpuTKDirectory_create ::truevec::lab::create_directory
#define gpuTKDirectory_current ::truevec::lab::current_directory

#define gpuTKImage_t TRUEVEC_LAB_NO_IMAGES
