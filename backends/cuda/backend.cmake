target_sources(truevec PRIVATE cuda/backend.cpp cuda/map.cu cuda/reduce.cu)
