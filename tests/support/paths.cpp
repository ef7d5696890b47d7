#include "tests/support/paths.h"

#include <fmt/core.h>

namespace onnxscope {

std::string examplePath(std::string_view example, std::string_view file) {
  return fmt::format("{}/resources/examples/{}/{}", SOURCE_DIR, example, file);
}

std::string sourcePath(std::string_view relative) { return fmt::format("{}/{}", SOURCE_DIR, relative); }

std::string nodeTestsPath() { return NODE_TESTS_DIR; }

std::string olderOnnxRuntimePath() { return OLDER_ONNXRUNTIME; }

std::string newestOnnxRuntimePath() { return NEWEST_ONNXRUNTIME; }

std::string testPythonPath() { return TEST_PYTHON; }
std::string tokenizersPath() { return TOKENIZERS_DIR; }

}  // namespace onnxscope
