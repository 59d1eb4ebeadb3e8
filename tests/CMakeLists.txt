add_compile_definitions(WARPNEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB sources CONFIGURE_DEPENDS */*.cpp */*.cu)
list(FILTER sources EXCLUDE REGEX "/(consumer|mock)/[^/]*$")
set(WARPNEST_TEST_TAG "" CACHE STRING "Build and run only the tests with this tag, such as threads")
if(WARPNEST_TEST_TAG)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} tagged REGEX "\\[${WARPNEST_TEST_TAG}\\]")
    if(NOT tagged AND source MATCHES "_test\\.")
      list(REMOVE_ITEM sources ${source})
    endif()
  endforeach()
endif()
add_library(warpnest_catch INTERFACE)
target_link_libraries(warpnest_catch INTERFACE Catch2::Catch2)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22) # It warns of Catch2's __COUNTER__.
  target_compile_options(warpnest_catch INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-c2y-extensions>)
endif()
warpnest_executable(warpnest-tests SOURCES ${sources} LIBRARIES warpnest::tuning warpnest_catch CUDA::cublas)
warpnest_unity_groups(warpnest-tests)
set_target_properties(warpnest-tests PROPERTIES UNITY_BUILD ON)
target_precompile_headers(warpnest-tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/support.hpp>")
target_compile_options(warpnest-tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
# Optimising the tests' own code takes longer than it saves in running them.
set(level 1)
if(WARPNEST_SANITIZE)
  set(level 0)
endif()
target_compile_options(warpnest-tests PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O${level}>)
set_source_files_properties(robustness/per_thread_stream_test.cu PROPERTIES COMPILE_OPTIONS --default-stream=per-thread)

# warpnest-tune for an operation whose candidates misbehave on purpose.
warpnest_executable(warpnest-tune-faulty SOURCES faulty_tune.cu LIBRARIES warpnest::tuning)
warpnest_executable(warpnest-tune-simulated SOURCES simulated_tune.cpp LIBRARIES warpnest::tuning)
add_library(warpnest_nvtx_spy MODULE nvtx_spy.cpp)
warpnest_configure(warpnest_nvtx_spy)
set_target_properties(warpnest_nvtx_spy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(warpnest_nvtx_spy PRIVATE CUDA::toolkit)
add_dependencies(warpnest-tests warpnest-tune warpnest-tune-faulty warpnest-tune-simulated warpnest_nvtx_spy)

if(catch2_SOURCE_DIR)
  list(APPEND CMAKE_MODULE_PATH ${catch2_SOURCE_DIR}/extras)
endif()
include(Catch)
if(WARPNEST_TEST_TAG)
  catch_discover_tests(warpnest-tests TEST_SPEC [${WARPNEST_TEST_TAG}] PROPERTIES SKIP_RETURN_CODE 4)
  return()
endif()
catch_discover_tests(warpnest-tests PROPERTIES SKIP_RETURN_CODE 4)

# The mock's functions take the place of CUDA's, so its tests have a program of their own.
warpnest_executable(warpnest-mock-tests SOURCES mock/cuda_mock.cpp mock/machines_test.cpp mock/other_gpus_test.cpp support/main.cpp
                    support/process.cpp LIBRARIES warpnest::tuning warpnest_catch CUDA::cublas)

enable_language(C)
warpnest_executable(warpnest-c-tests SOURCES c_program_test.c LIBRARIES warpnest::warpnest)
target_compile_options(warpnest-c-tests PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Werror -Wno-missing-braces
                                                -Wno-missing-field-initializers)
add_test(NAME "a zero or a member left out in C never gives a wrong result" COMMAND warpnest-c-tests)
add_test(NAME "a factor of {0} does not compile in C"
         COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -DBRACED_ZERO -I${PROJECT_SOURCE_DIR}/include
                 ${CMAKE_CURRENT_SOURCE_DIR}/c_program_test.c)
set_tests_properties("a factor of {0} does not compile in C" PROPERTIES PASS_REGULAR_EXPRESSION "error: .*initializ")

foreach(architecture 90 100 120)
  set(name "only sm_90 triggers the next kernel early: sm_${architecture}")
  add_test(NAME ${name} COMMAND sh -c [["$@" -o "$0" && cat "$0"]] early-trigger-${architecture}.ptx
                                ${CMAKE_CUDA_COMPILER} --ptx -arch=compute_${architecture} -I${PROJECT_SOURCE_DIR}/include
                                ${CMAKE_CURRENT_SOURCE_DIR}/early_trigger.cu)
  if(architecture EQUAL 90)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION launch_dependents)
  else()
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION griddepcontrol.wait FAIL_REGULAR_EXPRESSION launch_dependents)
  endif()
endforeach()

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

catch_discover_tests(warpnest-mock-tests)
if(TARGET batched_gemm)
  foreach(example batched_gemm stream_dot poisson spline_smoother adi demag standard_problem_4 vgg16)
    add_test(NAME "the ${example} example is right on the reference context" COMMAND ${example} --reference)
  endforeach()
endif()
