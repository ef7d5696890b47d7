onnxscope_module(base USES fmt::fmt tl::expected Threads::Threads)
onnxscope_module(tensor USES core_base PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ${ZIP_LIBRARY} ${CSV_LIBRARY})
onnxscope_module(model USES core_tensor PRIVATE ONNX::onnx protobuf::libprotobuf)
onnxscope_module(ops USES core_model)
onnxscope_module(symbolic USES core_base)
onnxscope_module(shapes USES core_ops core_symbolic)
onnxscope_module(feeds USES core_shapes PRIVATE nlohmann_json::nlohmann_json)
onnxscope_module(rewrite USES core_shapes)
onnxscope_module(passes USES core_feeds core_rewrite)
onnxscope_module(diagnose USES core_passes core_feeds)
onnxscope_module(layout USES core_shapes)

add_executable(onnxscope-checker model/library/main.cpp)
target_link_libraries(onnxscope-checker PRIVATE core_base ONNX::onnx protobuf::libprotobuf)
add_dependencies(core_model onnxscope-checker)

# <sys/mman.h> defines MAP_TYPE, which the onnx library uses as a name.
set_source_files_properties(model/library/checker_process.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
