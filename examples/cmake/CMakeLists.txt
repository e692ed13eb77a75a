cmake_minimum_required(VERSION 3.16)
project(tuned_op LANGUAGES CXX)

find_package(lwstune 0.2 REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(tuned_op ../tuned_op.cc)
target_link_libraries(tuned_op PRIVATE lwstune::runtime OpenCL::OpenCL)
