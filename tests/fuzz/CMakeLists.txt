# libFuzzer programs for all that reads strangers' files. ./dev fuzz builds and runs them.
add_library(model_mutator OBJECT model_mutator.cpp)
target_link_libraries(model_mutator PRIVATE onnxscope_settings ONNX::onnx protobuf::libprotobuf)
target_compile_options(model_mutator PRIVATE $<IF:$<BOOL:${BUILD_FUZZERS}>,-fno-sanitize=fuzzer-no-link,-O0>)

add_custom_target(fuzzers)

function(onnxscope_fuzzer name)
  if(BUILD_FUZZERS)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
  else()
    # Only compiled, so that it keeps up with the code.
    add_library(fuzz_${name} OBJECT ${name}.cpp)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

onnxscope_fuzzer(tensor_files core_feeds)
onnxscope_fuzzer(loading core_model model_mutator)
onnxscope_fuzzer(shapes core_feeds model_mutator)
onnxscope_fuzzer(layout core_layout model_mutator)
onnxscope_fuzzer(repairs core_diagnose model_mutator)
onnxscope_fuzzer(passes core_passes core_cost core_diff providers_eigen model_mutator)
onnxscope_fuzzer(messages core_diagnose)
onnxscope_fuzzer(side_files core_feeds ${SNDFILE_LIBRARY} ${SAMPLERATE_LIBRARY})
if(BUILD_FUZZERS)
  # The rest of app/services takes minutes to build.
  target_sources(fuzz_side_files PRIVATE "${PROJECT_SOURCE_DIR}/app/services/media/sound_file.cpp")
endif()
