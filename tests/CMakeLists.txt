file(GLOB sources CONFIGURE_DEPENDS */*.cpp */*.cu)
warpnest_executable(warpnest-tests SOURCES ${sources} LIBRARIES warpnest::tuning Catch2::Catch2 CUDA::cublas)
target_compile_definitions(warpnest-tests PRIVATE WARPNEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(warpnest-tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)

# warpnest-tune for an operation whose candidates misbehave on purpose.
warpnest_executable(warpnest-tune-faulty SOURCES faulty_tune.cu LIBRARIES warpnest::tuning)
add_dependencies(warpnest-tests warpnest-tune warpnest-tune-faulty)

# The public headers are C++17, and need nothing from outside include/.
add_library(warpnest_cxx17_headers OBJECT cxx17_headers.cpp)
set_target_properties(warpnest_cxx17_headers PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(warpnest_cxx17_headers PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(warpnest_cxx17_headers PRIVATE warpnest::warpnest)

if(catch2_SOURCE_DIR)
  list(APPEND CMAKE_MODULE_PATH ${catch2_SOURCE_DIR}/extras)
endif()
include(Catch)
catch_discover_tests(warpnest-tests PROPERTIES SKIP_RETURN_CODE 4)
if(TARGET batched_gemm)
  foreach(example batched_gemm stream_dot poisson spline_smoother demag vgg16)
    add_test(NAME "the ${example} example is right on the reference context" COMMAND ${example} --reference)
  endforeach()
endif()
