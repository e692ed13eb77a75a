# Gives lwstune::lookup, launch, kernels, runtime and autotune, and lwstune::lwstune for all of them.
if(TARGET lwstune::lwstune)
  return()
endif()
get_filename_component(_lwstune_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_lwstune_prefix "${_lwstune_prefix}/../../../.." ABSOLUTE)

function(_lwstune_library name)
  add_library(lwstune::${name} STATIC IMPORTED)
  set_target_properties(lwstune::${name} PROPERTIES
    IMPORTED_LOCATION "${_lwstune_prefix}/lib/liblwstune.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_lwstune_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${ARGN};@FMT@;stdc++;m;dl;pthread")
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(lwstune::${name} INTERFACE cxx_std_20)
  endif()
  # The tarball carries the libraries that the archive needs.
  if(EXISTS "${_lwstune_prefix}/lib/lwstune")
    target_link_directories(lwstune::${name} INTERFACE "${_lwstune_prefix}/lib/lwstune")
  endif()
endfunction()

_lwstune_library(lookup)
_lwstune_library(launch)
_lwstune_library(kernels @SIMD@)
_lwstune_library(runtime @SIMD@)
_lwstune_library(autotune @SIMD@)
_lwstune_library(lwstune @SIMD@)
unset(_lwstune_prefix)
