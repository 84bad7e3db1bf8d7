# Array files. It takes only headers from the library, so that truevec::lab can hold these objects
# and stand alone on a student's link line.
add_library(truevec_io OBJECT
  comparison.cpp error.cpp file.cpp format.cpp npy.cpp number.cpp reader.cpp shape.cpp text.cpp
  tiling.cpp transpose.cpp writer.cpp
  text/cells.cpp text/dialect.cpp text/doubts.cpp text/layout.cpp)
truevec_target_defaults(truevec_io)
target_include_directories(truevec_io PUBLIC ${truevec_SOURCE_DIR}/core/include)
