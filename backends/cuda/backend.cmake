target_sources(truevec PRIVATE cuda/backend.cpp cuda/map.cu cuda/map_nd.cu cuda/reduce.cu
  cuda/groups/reduce_groups.cu cuda/groups/redo.cu cuda/groups/keys.cu cuda/groups/scatter.cu
  cuda/groups/teams.cpp cuda/groups/teams_integer.cu cuda/groups/teams_real.cu
  cuda/groups/teams_short.cu
  cuda/products/planes.cu cuda/products/thin.cu cuda/products/tiles.cu
  cuda/scan/scan.cu cuda/scan/across.cu cuda/scan/along.cu cuda/scan/redo.cu)
