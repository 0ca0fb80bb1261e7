cmake_minimum_required(VERSION 3.22)
project(own_program LANGUAGES C CXX)

find_package(skymill REQUIRED)
add_executable(own_program main.cpp)
target_compile_features(own_program PRIVATE cxx_std_20)
target_link_libraries(own_program PRIVATE skymill::skymill)
