target_sources(truevec PRIVATE
  cub/backend.cpp cub/many_outputs.cu cub/map.cu cub/real_sums.cu cub/unrounded.cu)
