onnxscope_module(worker USES providers_api PRIVATE protobuf::libprotobuf)

add_executable(onnxscope-worker worker/main.cpp)
target_link_libraries(onnxscope-worker PRIVATE providers_worker providers_onnxruntime providers_openvino providers_eigen)
