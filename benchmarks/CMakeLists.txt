file(GLOB peers CONFIGURE_DEPENDS peers/*.cpp peers/*.cu)
warpnest_executable(warpnest-bench SOURCES main.cpp measure.cpp ceilings.cu ${peers}
  LIBRARIES warpnest::tuning CUDA::cublas)
warpnest_executable(warpnest-host-cost SOURCES host_cost.cu LIBRARIES warpnest::tuning)
