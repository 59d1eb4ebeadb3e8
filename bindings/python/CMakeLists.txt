# The package is put together in python/ of the build folder, where it can be imported and tested. A wheel has the same files.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/warpnest)
nanobind_add_module(warpnest_python NOMINSIZE NB_SUPPRESS_WARNINGS
  arguments.cpp arrays.cpp calls.cpp constants.cpp contexts.cpp module.cpp streams.cpp)
warpnest_configure(warpnest_python)
target_link_libraries(warpnest_python PRIVATE warpnest $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_target_properties(warpnest_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # The package loads CUDA's libraries before these, so they name no folder of the machine that built them.
  set_target_properties(warpnest warpnest_tuning warpnest-tune warpnest_python PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS warpnest warpnest_tuning warpnest-tune warpnest_python DESTINATION warpnest)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/configs/devices DESTINATION warpnest)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS warpnest/*.py warpnest/*.pyi warpnest/py.typed)
  foreach(file IN LISTS files ITEMS ${PROJECT_SOURCE_DIR}/configs/devices ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/warpnest-tune)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
