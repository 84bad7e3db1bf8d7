find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

truevec_add_program(truevec_cli truevec
  devices.cpp generate.cpp grade.cpp inputs.cpp job.cpp main.cpp process.cpp progress.cpp
  reaper.cpp result.cpp stats.cpp)
target_link_libraries(truevec_cli PRIVATE
  truevec::truevec truevec_io CLI11::CLI11 nlohmann_json::nlohmann_json)

# Optimising the argument parser and the JSON writer would only slow the build.
set_source_files_properties(main.cpp devices.cpp PROPERTIES COMPILE_OPTIONS -O0)
