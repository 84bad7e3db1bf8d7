enable_language(CUDA)

add_library(neighbour STATIC neighbour.cu)
target_link_libraries(neighbour PRIVATE CUDA::cudart_static)
