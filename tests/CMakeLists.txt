add_compile_definitions(WARPNEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB sources CONFIGURE_DEPENDS */*.cpp */*.cu)
list(FILTER sources EXCLUDE REGEX "/consumer/[^/]*$")
warpnest_executable(warpnest-tests SOURCES ${sources} LIBRARIES warpnest::tuning Catch2::Catch2 CUDA::cublas)
target_precompile_headers(warpnest-tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/support.hpp>")
target_compile_options(warpnest-tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)

# warpnest-tune for an operation whose candidates misbehave on purpose.
warpnest_executable(warpnest-tune-faulty SOURCES faulty_tune.cu LIBRARIES warpnest::tuning)
warpnest_executable(warpnest-tune-simulated SOURCES simulated_tune.cpp LIBRARIES warpnest::tuning)
add_library(warpnest_nvtx_spy MODULE nvtx_spy.cpp)
warpnest_configure(warpnest_nvtx_spy)
set_target_properties(warpnest_nvtx_spy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(warpnest_nvtx_spy PRIVATE CUDA::toolkit)
add_dependencies(warpnest-tests warpnest-tune warpnest-tune-faulty warpnest-tune-simulated warpnest_nvtx_spy)

if(TARGET warpnest::fortran)
  warpnest_executable(warpnest-fortran-tests SOURCES module_test.f90 LIBRARIES warpnest::fortran)
  add_test(NAME "the Fortran module agrees with Fortran's own intrinsics and loops" COMMAND warpnest-fortran-tests)
endif()

if(WARPNEST_SANITIZE MATCHES fuzzer)
  warpnest_executable(warpnest-fuzz SOURCES fuzz.cpp support/properties.cpp LIBRARIES warpnest::warpnest)
  target_link_options(warpnest-fuzz PRIVATE -fsanitize=fuzzer)
endif()

# The public headers are C++17, and need nothing from outside include/.
add_library(warpnest_cxx17_headers OBJECT cxx17_headers.cpp)
set_target_properties(warpnest_cxx17_headers PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(warpnest_cxx17_headers PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(warpnest_cxx17_headers PRIVATE warpnest::warpnest)

if(WARPNEST_BUILD_EXTRAS)
  add_subdirectory(docs)
endif()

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
