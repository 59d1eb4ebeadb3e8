file(GLOB peers CONFIGURE_DEPENDS peers/*.cpp peers/*.cu)
warpnest_executable(warpnest-bench SOURCES main.cpp measure.cpp ceilings.cu ${peers}
  LIBRARIES warpnest::tuning CUDA::cublas)
warpnest_executable(warpnest-host-cost SOURCES host_cost.cu LIBRARIES warpnest::tuning)
warpnest_executable(warpnest-nest-bench SOURCES nest.cu LIBRARIES warpnest::tuning)
target_compile_options(warpnest-nest-bench PRIVATE --extended-lambda)
