# Writes fusionRules(), so that a new fusion is just a file in this folder: tanh_gelu.cpp defines tanhGelu().
file(GLOB fusions CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
set(declarations)
set(calls)
foreach(file IN LISTS fusions)
  cmake_path(GET file STEM function)
  while(function MATCHES "_(.)")
    string(TOUPPER "${CMAKE_MATCH_1}" capital)
    string(REPLACE "${CMAKE_MATCH_0}" "${capital}" function "${function}")
  endwhile()
  string(APPEND declarations "Rule ${function}();\n")
  string(APPEND calls "fusions::${function}(), ")
endforeach()
file(CONFIGURE OUTPUT fusion_rules.cpp CONTENT [[
#include "core/passes/simplify/rules.h"
namespace onnxscope::rewrite {
namespace fusions {
@declarations@}
Rules fusionRules() { return {@calls@}; }
}
]] @ONLY)
target_sources(core_passes PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/fusion_rules.cpp")
