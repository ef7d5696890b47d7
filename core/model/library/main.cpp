// onnxscope-checker: see checker_process.h.
#include <onnx/checker.h>
#include <onnx/inliner/inliner.h>
#include <onnx/shape_inference/implementation.h>

#include <span>

#include "core/base/guarded.h"
#include "core/model/library/checker_process.h"
#include "core/platform/one_shot.h"

// Its header defines every adapter inline, and would double the time that this file takes to compile.
namespace onnx::version_conversion {
ModelProto ConvertVersion(const ModelProto& model, int targetVersion);
}

namespace {

std::string perform(std::span<char*> task) {
  onnx::ModelProto model;
  if (!model.ParseFromFileDescriptor(onnxscope::one_shot::requestDescriptor))
    onnxscope::refuse("the onnx library cannot read the model");
  if (task[0] == std::string_view("check")) {
    onnx::checker::check_model(model);
    return {};
  }
  if (task[0] == std::string_view("infer")) {
    onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                       onnx::ShapeInferenceOptions(true, 1, false));
    return {};
  }
  // The converter leaves functions at the old opset.
  if (!model.functions().empty()) onnx::inliner::InlineLocalFunctions(model);
  onnx::shape_inference::InferShapes(model);
  return onnx::version_conversion::ConvertVersion(model, std::stoi(task.back())).SerializeAsString();
}

}  // namespace

int main(int argc, char** argv) {
  using namespace onnxscope;
  if (argc < 2) return 2;
  one_shot::begin(checker::mostSeconds);

  const Result<std::string> result = guarded([&] { return perform({argv + 1, argv + argc}); });
  // Freeing the library's schemas would take as long as the work.
  one_shot::finish(result ? *result : result.error().message, result ? 0 : checker::refusedStatus);
}
