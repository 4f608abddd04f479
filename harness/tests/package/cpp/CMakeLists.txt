# A user's project in C++, with GoogleTest. The test adds manual.cmake, from the manual.
cmake_minimum_required(VERSION 3.21)
project(user_in_cpp CXX)
include(manual.cmake)
