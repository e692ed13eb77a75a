# Gives lwstune::lookup, launch, kernels, runtime and autotune, and lwstune::lwstune for all of them.
# lwstune_header(TARGET DATABASE FILE [HEADER NAME]) makes a target that gives the database as a C header.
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
    INTERFACE_LINK_LIBRARIES "${ARGN};stdc++;m;dl;pthread")
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(lwstune::${name} INTERFACE cxx_std_17)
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

add_executable(lwstune::program IMPORTED)
set_target_properties(lwstune::program PROPERTIES IMPORTED_LOCATION "${_lwstune_prefix}/bin/lwstune")
unset(_lwstune_prefix)

# Where the package is for another processor, set LWSTUNE_PROGRAM to one that runs on this machine.
function(lwstune_header target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "DATABASE;HEADER" "")
  if(NOT given_DATABASE OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: lwstune_header(TARGET DATABASE FILE [HEADER NAME])")
  endif()
  if(NOT given_HEADER)
    set(given_HEADER "${target}.h")
  endif()
  if(NOT LWSTUNE_PROGRAM)
    get_target_property(LWSTUNE_PROGRAM lwstune::program IMPORTED_LOCATION)
  endif()
  get_filename_component(database "${given_DATABASE}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.include")
  get_filename_component(parent "${folder}/${given_HEADER}" DIRECTORY)
  add_custom_command(OUTPUT "${folder}/${given_HEADER}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${parent}"
    COMMAND "${LWSTUNE_PROGRAM}" db export "${database}" --format c --out "${folder}/${given_HEADER}"
    DEPENDS "${database}" "${LWSTUNE_PROGRAM}"
    VERBATIM)
  add_custom_target(${target}_export DEPENDS "${folder}/${given_HEADER}")
  add_library(${target} INTERFACE)
  add_dependencies(${target} ${target}_export)
  target_include_directories(${target} INTERFACE "${folder}")
  if(UNIX)
    target_link_libraries(${target} INTERFACE m)
  endif()
endfunction()
