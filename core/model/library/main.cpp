// onnxscope-checker: see checker_process.h.
#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include "core/base/guarded.h"
#include "core/model/library/checker_process.h"
#include "core/platform/one_shot.h"

namespace {

void perform(std::string_view task) {
  onnx::ModelProto model;
  if (!model.ParseFromFileDescriptor(onnxscope::one_shot::requestDescriptor))
    onnxscope::refuse("the onnx library cannot read the model");
  if (task != "infer") onnx::checker::check_model(model);
  if (task == "check") return;
  onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(),
                                     onnx::ShapeInferenceOptions(true, 1, false));
}

}  // namespace

int main(int argc, char** argv) {
  using namespace onnxscope;
  if (argc < 2) return 2;
  one_shot::begin(checker::mostSeconds);

  const Result<> result = guarded([&] { perform(argv[1]); });
  // Freeing the library's schemas would take as long as the work.
  one_shot::finish(result ? "" : result.error().message, result ? 0 : checker::refusedStatus);
}
