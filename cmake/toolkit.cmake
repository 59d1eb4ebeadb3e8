# The CUDA Toolkit, for warpnest's own build and for a user's.
find_package(CUDAToolkit 12.8 REQUIRED)
find_package(Threads REQUIRED)

# CMake's target for NVRTC also links the driver, without which a program could then not even start.
if(NOT TARGET warpnest::nvrtc)
  add_library(warpnest::nvrtc UNKNOWN IMPORTED)
  set_target_properties(warpnest::nvrtc PROPERTIES IMPORTED_LOCATION ${CUDA_nvrtc_LIBRARY})
endif()
