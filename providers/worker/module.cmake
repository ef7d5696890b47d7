set(protocol_dir "${PROJECT_BINARY_DIR}/generated")
set(protocol "${protocol_dir}/providers/worker/transport/protocol.pb")
file(MAKE_DIRECTORY "${protocol_dir}")
add_custom_command(OUTPUT "${protocol}.cc" "${protocol}.h"
  COMMAND protobuf::protoc "--cpp_out=${protocol_dir}" providers/worker/transport/protocol.proto
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" DEPENDS worker/transport/protocol.proto VERBATIM)
add_library(providers_protocol STATIC "${protocol}.cc")
target_include_directories(providers_protocol SYSTEM PUBLIC "${protocol_dir}")
target_link_libraries(providers_protocol PUBLIC protobuf::libprotobuf)
target_compile_options(providers_protocol PRIVATE -w $<$<CONFIG:Release>:-O1>)
add_custom_target(providers_protocol_header DEPENDS "${protocol}.h")
add_dependencies(providers_protocol providers_protocol_header)

onnxscope_module(worker USES providers_api core_feeds PRIVATE providers_protocol)
add_dependencies(providers_worker providers_protocol_header)

add_executable(onnxscope-worker worker/main.cpp)
target_link_libraries(onnxscope-worker PRIVATE
  providers_worker providers_onnxruntime providers_openvino providers_python providers_eigen)
# The runtimes are found through the run path. Under the sanitizers dlopen heeds only the older kind of it.
set_target_properties(onnxscope-worker PROPERTIES BUILD_RPATH "${ONNXRUNTIME_LINK_DIR};${RUNTIME_LIBRARY_DIR}")
target_link_options(onnxscope-worker PRIVATE $<$<CONFIG:Debug>:LINKER:--disable-new-dtags>)
