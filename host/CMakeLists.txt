file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/cuda/*.cu ${PROJECT_SOURCE_DIR}/bindings/c/*.cpp)
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cuda/*.hpp ${PROJECT_SOURCE_DIR}/cuda/*.cuh)
file(GLOB tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.json)
file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/models/*.json)

add_library(warpnest ${sources})
add_library(warpnest::warpnest ALIAS warpnest)
warpnest_configure(warpnest)
# Otherwise GCC inlines no exported function in position-independent code, which slows planning.
target_compile_options(warpnest PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-semantic-interposition>)
warpnest_precompile_headers(warpnest)
target_precompile_headers(warpnest PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/plan/descriptor.hpp>")
warpnest_unity_groups(warpnest)
foreach(shared portable.hpp dependent_launch.cuh divisor.hpp loop_nest.hpp)
  list(APPEND kernel_headers ${PROJECT_SOURCE_DIR}/include/warpnest/detail/${shared})
endforeach()
warpnest_embed(warpnest embedded_kernel_headers ${kernel_headers})
warpnest_embed(warpnest embedded_tables ${tables})
warpnest_embed(warpnest embedded_models ${models})
target_include_directories(warpnest PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(warpnest PUBLIC cxx_std_17)
target_link_libraries(warpnest
  PUBLIC CUDA::cudart
  PRIVATE warpnest::nvrtc CUDA::cublas CUDA::cufft Threads::Threads ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
