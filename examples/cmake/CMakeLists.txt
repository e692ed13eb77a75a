cmake_minimum_required(VERSION 3.16)
project(tuned_op LANGUAGES C CXX)

find_package(lwstune 0.2 REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(tuned_op ../tuned_op.cc)
target_link_libraries(tuned_op PRIVATE lwstune::runtime OpenCL::OpenCL)

add_executable(matvec ../matvec.cc)
target_link_libraries(matvec PRIVATE lwstune::launch OpenCL::OpenCL)

add_executable(matvec_from_library ../matvec_from_c.c)
target_link_libraries(matvec_from_library PRIVATE lwstune::launch OpenCL::OpenCL)

set(DATABASE "" CACHE FILEPATH "A database in which kernels/matvec.json is tuned")
if(DATABASE)
  lwstune_header(tuned DATABASE "${DATABASE}")
  add_executable(matvec_from_header ../matvec_from_c.c)
  target_compile_definitions(matvec_from_header PRIVATE WITH_TUNED_HEADER)
  target_link_libraries(matvec_from_header PRIVATE tuned OpenCL::OpenCL)
endif()

set(FIR_DATABASE "" CACHE FILEPATH "A database in which functions/fir.json is tuned")
if(FIR_DATABASE)
  lwstune_header(tuned_fir DATABASE "${FIR_DATABASE}" SUITES ../functions/fir.json)
  add_executable(filter ../functions/filter.c)
  target_link_libraries(filter PRIVATE tuned_fir)
endif()
