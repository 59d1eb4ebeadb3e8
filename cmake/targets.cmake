# The language level, warnings and include root of every target in this project.
function(warpnest_configure target)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  if(CMAKE_VERSION VERSION_LESS 3.25.2) # It does not know that nvcc has C++20.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  else()
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20)
  endif()
  set_target_properties(${target} PROPERTIES DEFINE_SYMBOL "") # Static and shared libraries then have the same objects.
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${warpnest_header_folders})
  # nvcc cannot compile fmt's formatter. It need not, since only host/support/text.cpp calls that.
  target_compile_definitions(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:FMT_HEADER_ONLY> WARPNEST_VERSION="${PROJECT_VERSION}")
  # Designated initialisers leave members out on purpose.
  set(warnings -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${WARPNEST_WERROR}>:-Werror>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-Wpedantic>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets;-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-Wno-compare-reals;$<$<BOOL:${WARPNEST_WERROR}>:-Werror>>"
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${WARPNEST_WERROR}>>:--Werror=all-warnings;-Xcompiler=-Werror>")
  if(WARPNEST_SANITIZE)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${WARPNEST_SANITIZE};-fno-sanitize-recover=all>")
    if(WARPNEST_SANITIZE MATCHES fuzzer) # Tracing each comparison would slow the tests that share the fuzzer's build.
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize-coverage=trace-cmp,stack-depth>)
    endif()
    target_link_options(${target} PUBLIC -fsanitize=${WARPNEST_SANITIZE})
  endif()
endfunction()

function(warpnest_precompile_headers target)
  target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp>")
endfunction()

# Says which files share a translation unit in a unity build, which halves the time of the checks' builds. The files of a
# folder do. An operation's solvers repeat each other's names, so its files share with those of other operations instead.
function(warpnest_unity_groups target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(source MATCHES "/host/ops/([a-z_]+)/")
      math(EXPR seen_${CMAKE_MATCH_1} "0${seen_${CMAKE_MATCH_1}} + 1")
      set(group ${seen_${CMAKE_MATCH_1}})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP of_${group})
  endforeach()
endfunction()

# warpnest_executable(name SOURCES ... LIBRARIES ...)
function(warpnest_executable target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;LIBRARIES")
  add_executable(${target} ${given_SOURCES})
  warpnest_configure(${target})
  target_link_libraries(${target} PRIVATE ${given_LIBRARIES})
endfunction()

# Compiles files into a target, as the `embedded_file`s that the named function of warpnest::core returns.
function(warpnest_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -D root=${PROJECT_SOURCE_DIR} -D function=${function} -D output=${output}
            -D "files=${ARGN}" -P ${script}
    DEPENDS ${ARGN} ${script} VERBATIM)
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${output})
endfunction()
