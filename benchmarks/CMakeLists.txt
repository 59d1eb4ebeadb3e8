file(GLOB peers CONFIGURE_DEPENDS peers/*.cpp peers/*.cu)
warpnest_executable(warpnest-bench SOURCES main.cpp measure.cpp ${peers}
  LIBRARIES warpnest::tuning CUDA::cublas)
warpnest_executable(warpnest-accuracy SOURCES accuracy.cpp LIBRARIES warpnest::warpnest)
warpnest_executable(warpnest-host-cost SOURCES host_cost.cu LIBRARIES warpnest::tuning)
warpnest_executable(warpnest-nest-bench SOURCES nest.cu LIBRARIES warpnest::tuning)
target_compile_options(warpnest-nest-bench PRIVATE --extended-lambda)

# Makes a library a peer where it is installed. `source` then has WARPNEST_HAS_<NAME> defined.
function(warpnest_optional_peer name source)
  string(TOUPPER ${name} upper)
  find_path(WARPNEST_${upper}_INCLUDE ${name}.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(WARPNEST_${upper}_LIBRARY NAMES ${name} ${ARGN} HINTS ${CUDAToolkit_LIBRARY_DIR})
  if(WARPNEST_${upper}_INCLUDE AND WARPNEST_${upper}_LIBRARY)
    target_include_directories(warpnest-bench SYSTEM PRIVATE ${WARPNEST_${upper}_INCLUDE})
    target_link_libraries(warpnest-bench PRIVATE ${WARPNEST_${upper}_LIBRARY})
    set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS WARPNEST_HAS_${upper})
  endif()
endfunction()
warpnest_optional_peer(cudnn peers/conv.cpp)
warpnest_optional_peer(cutensor peers/cutensor.cpp libcutensor.so.2) # Its wheel has only that name.
