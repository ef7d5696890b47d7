#include "core/feeds/feed_plan.h"
#include "core/model/load.h"
#include "core/model/model.h"
#include "core/shapes/infer.h"
#include "tests/fuzz/fuzzer.h"

using namespace onnxscope;

void exercise(std::string_view bytes) {
  const auto loaded = parseModel(bytes);
  if (!loaded) return;
  const Model& model = **loaded;
  const ShapesPtr shapes = inferShapes(model).value();
  for (const ValueId value : model.allValues()) {
    shapeText(shapes->of(value));
    shapes->whyUnknown(value);
  }
  for (const Requirement& requirement : shapes->requirements()) requirement.condition.sentence();

  const FeedShapes planned = planShapes(model, *shapes, {});
  bool areSmall = planned.inputs.size() == model.feedInputs().size();
  for (const auto& [input, dims] : planned.inputs) areSmall &= elementCount(dims) < 1000;
  if (areSmall) std::ignore = makeFeeds(model, *shapes, {});
  InferenceOptions concrete;
  for (const auto& [input, dims] : planned.inputs) concrete.inputs[input] = {dims};
  inferShapes(model, concrete).value();
  inferShapes(model, {.symbols = InferenceOptions::Symbols::FreshPerAxis}).value();
}
