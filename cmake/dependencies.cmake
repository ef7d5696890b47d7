# ONNX's package expects protobuf's targets to exist already.
find_package(Protobuf CONFIG REQUIRED)
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread")
  # On seeing this macro, protobuf gives each message a member that those in the prebuilt libraries lack.
  target_compile_options(protobuf::libprotobuf INTERFACE -U__SANITIZE_THREAD__)
endif()
find_package(ONNX 1.22 CONFIG REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets PrintSupport Svg Test)
find_package(QCustomPlotQt6 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tl-expected REQUIRED)
find_package(Threads REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_library(SAMPLERATE_LIBRARY samplerate REQUIRED)

# The runtimes are loaded with dlopen, so the build needs only ONNX Runtime's header.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime/core/session onnxruntime REQUIRED)
find_library(ONNXRUNTIME_LIBRARY onnxruntime REQUIRED)
# The worker asks for this name, which the library of a Python package lacks.
set(ONNXRUNTIME_LINK_DIR "${PROJECT_BINARY_DIR}/onnxruntime")
file(MAKE_DIRECTORY "${ONNXRUNTIME_LINK_DIR}")
file(CREATE_LINK "${ONNXRUNTIME_LIBRARY}" "${ONNXRUNTIME_LINK_DIR}/libonnxruntime.so.1" SYMBOLIC)
# OpenVINO is looked for beside onnx.
get_target_property(onnx_library ONNX::onnx LOCATION)
cmake_path(GET onnx_library PARENT_PATH RUNTIME_LIBRARY_DIR)
