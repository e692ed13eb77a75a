# Gives lwstune::lookup, launch, kernels, runtime and autotune, and lwstune::lwstune for all of them.
# lwstune_header(TARGET DATABASE FILE [HEADER NAME] [SUITES FILE...]) makes a target that gives the database as a C
# header. With the suites, it also links the chosen builds of their functions.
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

cmake_policy(PUSH)
if(POLICY CMP0116)
  cmake_policy(SET CMP0116 NEW)
endif()
# Where the package is for another processor, set LWSTUNE_PROGRAM to one that runs on this machine.
function(lwstune_header target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "DATABASE;HEADER" "SUITES")
  if(NOT given_DATABASE OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: lwstune_header(TARGET DATABASE FILE [HEADER NAME] [SUITES FILE...])")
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
  set(object)
  set(flags)
  set(depfile)
  if(given_SUITES)
    if(CMAKE_VERSION VERSION_LESS 3.20)
      message(FATAL_ERROR "lwstune_header: SUITES needs CMake 3.20")
    endif()
    set(compiler "${CMAKE_C_COMPILER}")
    if(NOT compiler)
      set(compiler "${CMAKE_CXX_COMPILER}")
    endif()
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${target}.o")
    set(depfile DEPFILE "${object}.d")
    set(flags --object "${object}" --depfile "${object}.d" --compiler "${compiler}" --suite ${given_SUITES})
  endif()
  add_custom_command(OUTPUT "${folder}/${given_HEADER}" ${object}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${parent}"
    COMMAND "${LWSTUNE_PROGRAM}" db export "${database}" --format c --out "${folder}/${given_HEADER}" ${flags}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    ${depfile}
    DEPENDS "${database}" "${LWSTUNE_PROGRAM}"
    VERBATIM)
  add_custom_target(${target}_export DEPENDS "${folder}/${given_HEADER}")
  add_library(${target} INTERFACE)
  add_dependencies(${target} ${target}_export)
  target_include_directories(${target} INTERFACE "${folder}")
  if(object)
    target_link_libraries(${target} INTERFACE "${object}" stdc++)
  endif()
  if(UNIX)
    target_link_libraries(${target} INTERFACE m)
  endif()
endfunction()
cmake_policy(POP)
