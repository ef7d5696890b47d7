cmake_minimum_required(VERSION 3.25)
project(onnxscope VERSION 0.1.0 DESCRIPTION "The debugger for ONNX models" LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# An object file needs its libraries' headers, not their archives, so every folder compiles at once.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

include(CTest)
include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

add_subdirectory(core)
add_subdirectory(providers)
add_subdirectory(resources)
add_subdirectory(app)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
