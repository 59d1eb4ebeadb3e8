# An installed package is used where there is one, and a pinned release is downloaded otherwise.
include(FetchContent)

include(${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake)

if(SKBUILD) # pip takes no preset, so this finds what scripts/setup has fetched.
  list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/libraries)
endif()

FetchContent_Declare(nlohmann_json
  URL https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
  FIND_PACKAGE_ARGS 3.11)
FetchContent_Declare(CLI11
  URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.1.tar.gz
  FIND_PACKAGE_ARGS 2.1)
FetchContent_MakeAvailable(nlohmann_json CLI11)

# These two are used as headers alone, so that a program which links warpnest needs neither.
function(warpnest_headers name header folder url)
  find_path(WARPNEST_${name}_INCLUDE ${header})
  set(found ${WARPNEST_${name}_INCLUDE})
  if(NOT found)
    FetchContent_Declare(warpnest_${name} URL ${url} SOURCE_SUBDIR no-build)
    FetchContent_MakeAvailable(warpnest_${name})
    set(found ${warpnest_${name}_SOURCE_DIR}/${folder})
  endif()
  set(warpnest_header_folders ${warpnest_header_folders} ${found} PARENT_SCOPE)
endfunction()
warpnest_headers(fmt fmt/base.h include https://github.com/fmtlib/fmt/archive/refs/tags/12.1.0.tar.gz) # 11 or later
warpnest_headers(xxhash xxhash.h . https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz)

if(WARPNEST_BUILD_TESTS)
  FetchContent_Declare(Catch2
    URL https://github.com/catchorg/Catch2/archive/refs/tags/v3.4.0.tar.gz
    FIND_PACKAGE_ARGS 3.4)
  FetchContent_MakeAvailable(Catch2)
endif()
