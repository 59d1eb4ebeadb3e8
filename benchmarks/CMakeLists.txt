file(GLOB peers CONFIGURE_DEPENDS peers/*.cpp peers/*.cu)
warpnest_executable(warpnest-bench SOURCES main.cpp measure.cpp ${peers}
  LIBRARIES warpnest::tuning CUDA::cublas)
warpnest_executable(warpnest-accuracy SOURCES accuracy.cpp LIBRARIES warpnest::warpnest)
warpnest_executable(warpnest-host-cost SOURCES host_cost.cu LIBRARIES warpnest::tuning)
warpnest_executable(warpnest-nest-bench SOURCES nest.cu LIBRARIES warpnest::tuning)
target_compile_options(warpnest-nest-bench PRIVATE --extended-lambda)

# cuDNN is a peer where it is installed.
find_path(WARPNEST_CUDNN_INCLUDE cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(WARPNEST_CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
if(WARPNEST_CUDNN_INCLUDE AND WARPNEST_CUDNN_LIBRARY)
  target_include_directories(warpnest-bench SYSTEM PRIVATE ${WARPNEST_CUDNN_INCLUDE})
  target_link_libraries(warpnest-bench PRIVATE ${WARPNEST_CUDNN_LIBRARY})
  set_source_files_properties(peers/conv.cpp PROPERTIES COMPILE_DEFINITIONS WARPNEST_HAS_CUDNN)
endif()
