# Makes warpnest::fortran from the module's source, if the project has Fortran. One compiler cannot read another's .mod
# files, so an installed warpnest does this in the user's own build too.
function(warpnest_add_fortran folder)
  if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET warpnest_fortran)
    return()
  endif()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/warpnest-modules)
  file(MAKE_DIRECTORY ${modules})
  add_library(warpnest_fortran STATIC EXCLUDE_FROM_ALL ${folder}/warpnest.F90)
  add_library(warpnest::fortran ALIAS warpnest_fortran)
  set_target_properties(warpnest_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  # gfortran 12 warns of a hidden length of its own in any bind(c) procedure that takes a string.
  target_compile_options(warpnest_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-Wno-uninitialized>)
  target_include_directories(warpnest_fortran INTERFACE ${modules})
  target_link_libraries(warpnest_fortran PUBLIC warpnest::warpnest)
endfunction()
