target_sources(truevec PRIVATE cub/backend.cpp cub/map.cu cub/unrounded.cu cub/real_sums.cu)
