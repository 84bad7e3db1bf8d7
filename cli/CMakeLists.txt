find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# Apart from the program, so that tests can run jobs in small pieces.
add_library(truevec_cli_jobs OBJECT
  command.cpp cumsum.cpp group_tiling.cpp inputs.cpp job.cpp matmul.cpp pieces.cpp plan.cpp
  progress.cpp reduce.cpp result.cpp stats.cpp table.cpp)
truevec_target_defaults(truevec_cli_jobs)
target_link_libraries(truevec_cli_jobs PUBLIC truevec::truevec)

truevec_add_program(truevec_cli truevec
  devices.cpp generate.cpp grade.cpp main.cpp process.cpp reaper.cpp)
target_link_libraries(truevec_cli PRIVATE
  truevec_cli_jobs truevec_io CLI11::CLI11 nlohmann_json::nlohmann_json)

# Optimising the argument parser and the JSON writer would only slow the build.
set_source_files_properties(main.cpp devices.cpp PROPERTIES COMPILE_OPTIONS -O0)
