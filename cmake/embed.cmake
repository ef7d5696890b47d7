# onnxscope_embed(TARGET FILE NAME)
# Compiles a text file into the target, as `extern const char* const onnxscope::NAME`.
function(onnxscope_embed target file name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
    "namespace onnxscope {\nextern const char* const @name@ = R\"embedded(@text@)embedded\";\n}\n")
  target_sources(${target} PRIVATE "${source}")
endfunction()
