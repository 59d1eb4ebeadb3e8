# The installed tree refers to itself by relative paths alone, so it may be moved.
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/warpnest)
set(data ${CMAKE_INSTALL_DATADIR}/warpnest)
file(RELATIVE_PATH package_to_data /${package} /${data})
file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
file(RELATIVE_PATH bin_to_lib /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})

# Programs that follow the manual keep working with later versions, but for the steps in CHANGELOG.md.
set_target_properties(warpnest warpnest_tuning PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(warpnest_tuning PROPERTIES EXPORT_NAME tuning)
set_target_properties(warpnest-tune PROPERTIES EXPORT_NAME tune)
set_target_properties(warpnest warpnest_tuning warpnest-tune PROPERTIES
  INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}" INSTALL_RPATH_USE_LINK_PATH ON)
# For a project whose linker is not that of C++.
target_link_libraries(warpnest PRIVATE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
install(TARGETS warpnest warpnest_tuning warpnest-tune EXPORT warpnest-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/warpnest TYPE INCLUDE)
install(DIRECTORY bindings/fortran configs/devices DESTINATION ${data})
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT warpnest-targets NAMESPACE warpnest:: DESTINATION ${package})
configure_package_config_file(cmake/warpnest-config.cmake.in warpnest-config.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(warpnest-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpnest-config.cmake ${PROJECT_BINARY_DIR}/warpnest-config-version.cmake
  cmake/toolkit.cmake cmake/fortran.cmake DESTINATION ${package})

list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_includedir)
if(NOT BUILD_SHARED_LIBS)
  # The HPC SDK keeps cuBLAS and cuFFT apart from the rest of the toolkit, in math_libs.
  get_filename_component(math_libdir ${CUDA_cublas_LIBRARY} DIRECTORY)
  set(static_libraries "-lnvrtc -L${math_libdir} -lcublas -lcufft -lstdc++ -lm -ldl -pthread")
endif()
configure_file(cmake/warpnest.pc.in warpnest.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/warpnest.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME warpnest-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}-cuda${CUDAToolkit_VERSION_MAJOR})
  include(CPack)
endif()
