warpnest_executable(batched_gemm SOURCES batched_gemm.cpp LIBRARIES warpnest::warpnest)
warpnest_executable(stream_dot SOURCES stream_dot.cu LIBRARIES warpnest::warpnest)
warpnest_executable(poisson SOURCES poisson.cu LIBRARIES warpnest::warpnest)
target_compile_options(poisson PRIVATE --extended-lambda)
