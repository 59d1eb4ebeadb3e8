# An installed package is used where there is one, and a pinned release is downloaded otherwise.
include(FetchContent)

include(${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake)

FetchContent_Declare(nlohmann_json
  URL https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
  FIND_PACKAGE_ARGS 3.11)
FetchContent_Declare(CLI11
  URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.1.tar.gz
  FIND_PACKAGE_ARGS 2.1)
FetchContent_MakeAvailable(nlohmann_json CLI11)

if(WARPNEST_BUILD_TESTS)
  FetchContent_Declare(Catch2
    URL https://github.com/catchorg/Catch2/archive/refs/tags/v3.4.0.tar.gz
    FIND_PACKAGE_ARGS 3.4)
  FetchContent_MakeAvailable(Catch2)
endif()
