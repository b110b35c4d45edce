# A project of its own, which uses an installed Undula: see docs/installing.md.
cmake_minimum_required(VERSION 3.22)
project(bell LANGUAGES CXX)

find_package(undula 0.1 REQUIRED)
add_executable(bell bell.cpp)
target_compile_features(bell PRIVATE cxx_std_11)
target_link_libraries(bell PRIVATE undula::undula)
