warpnest_executable(batched_gemm SOURCES batched_gemm.cpp LIBRARIES warpnest::warpnest)
