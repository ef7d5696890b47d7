add_library(onnxscope_settings INTERFACE)
target_include_directories(onnxscope_settings INTERFACE "${PROJECT_SOURCE_DIR}")
# GCC 12 reports false -Wrestrict findings inside std::string; designated initialisers leave fields out on purpose.
target_compile_options(onnxscope_settings INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
target_compile_definitions(onnxscope_settings INTERFACE QT_NO_FOREACH)
# With no absolute path in __FILE__, clones share what ccache holds.
target_compile_options(onnxscope_settings INTERFACE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# Compiles the files of a folder together, about ten at a time. They share their headers and templates, which is most
# of the work. In return, a name in an anonymous namespace must be unique within its folder.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    if(NOT source MATCHES "\\.cpp$")
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    file(GLOB siblings "${folder}/*.cpp")
    list(LENGTH siblings count)
    list(FIND siblings "${source}" position)
    math(EXPR part "${position} * ((${count} + 11) / 12) / ${count}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${name}_${part})
  endforeach()
endfunction()

# onnxscope_module(FOLDER [QT] [USES target...] [PRIVATE target...])
# Makes a static library of a folder, named after its path: core/model is core_model.
# It may include the modules that it lists, and those that they list under USES.
function(onnxscope_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "QT" "" "USES;PRIVATE")
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  string(REPLACE "/" "_" name "${path}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.h")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  compile_by_folder(${name} ${sources})
  set_target_properties(${name} PROPERTIES MODULE_FOLDER "${path}")
  set_property(GLOBAL APPEND PROPERTY ONNXSCOPE_MODULES ${name})
  # Without the dependency, moc misses a file that the glob has just found.
  set_target_properties(${name} PROPERTIES AUTOMOC ${arg_QT} AUTOGEN_TARGET_DEPENDS "${sources}" LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PUBLIC onnxscope_settings ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()
