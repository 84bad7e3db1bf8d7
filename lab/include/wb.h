#pragma once

// A stand-in for libwb, the support library of CUDA course labs. Link with -ltruevec_lab.

#include "truevec/detail/lab.hpp"

using wbArg_t = ::truevec::lab::Arguments;
using wbReal_t = float;
using wbBool = bool;
#define wbTrue true
#define wbFalse false
#define wbAssert assert

#define wbArg_read ::truevec::lab::read_arguments
#define wbArg_getInputFile ::truevec::lab::input_file
#define wbArg_getInputCount(arguments) ((arguments).input_count)
#define wbArg_getOutputFile(arguments) ((arguments).output)
#define wbArg_getExpectedOutputFile(arguments) ((arguments).expected)
#define wbArg_getType(arguments) ((arguments).kind)

#define wbImport(...) ::truevec::lab::import_array(TRUEVEC_LAB_SITE, __VA_ARGS__)
#define wbImport_flag ::truevec::lab::import_flag
#define wbExport ::truevec::lab::export_array
#define wbSolution ::truevec::lab::solution

#define wbLog(level, ...) TRUEVEC_LAB_CALL(log, #level, __VA_ARGS__)
#define wbTime_start(kind, ...) TRUEVEC_LAB_TIMER(start_timer, #kind, __VA_ARGS__)
#define wbTime_stop(kind, ...) TRUEVEC_LAB_TIMER(stop_timer, #kind, __VA_ARGS__)

#define wbString ::truevec::lab::message
#define wbPath_join(...) ::truevec::lab::copy_of(::truevec::lab::join("/", __VA_ARGS__))
#define wbDirectory_create ::truevec::lab::create_directory
#define wbDirectory_current ::truevec::lab::current_directory

#define wbImage_t TRUEVEC_LAB_NO_IMAGES
