#include <cmath>

#include "core/passes/lowering/families.h"

// The operators of ai.onnx.ml that work on numbers, but for the trees.
namespace onnxscope::lowering {
namespace {

Var floatList(Builder& b, std::string_view name) {
  const std::vector<float> values = b.reals(name);
  return values.empty() ? Var{&b} : b.list(values);
}

Vars scaler(Builder& b) {
  require(knownRank(b.input(0)) == 1 || knownRank(b.input(0)) == 2, "its input is no matrix");
  const Var scale = floatList(b, "scale");
  require(static_cast<bool>(scale), "it has no scale");
  const ElementType type = b.input(0).type == ElementType::Float64 ? ElementType::Float64 : ElementType::Float32;
  return {
      cast((cast(b.input(0), type) - cast(floatList(b, "offset"), type)) * cast(scale, type), ElementType::Float32)};
}

Vars normalizer(Builder& b) {
  const Var x = cast(b.input(0), ElementType::Float32);
  const std::string kind = b.text("norm", "MAX");
  require(kind == "MAX" || kind == "L1" || kind == "L2", "its norm is unknown");
  const Var norm = kind == "MAX"  ? reduce("ReduceMax", x, {-1})
                   : kind == "L1" ? reduce("ReduceSum", unary("Abs", x), {-1})
                                  : unary("Sqrt", reduce("ReduceSum", x * x, {-1}));
  return {x / where(equal(norm, 0.0), 1, norm)};
}

Vars binarizer(Builder& b) {
  require(isFloating(b.input(0).type), "it takes no floats");
  return {cast(greater(b.input(0), b.real("threshold", 0)), b.input(0).type)};
}

Vars imputer(Builder& b) {
  const Var x = b.input(0);
  const Var values = floatList(b, "imputed_value_floats");
  require(values && x.type == ElementType::Float32, "it takes no float32");
  const float replaced = b.real("replaced_value_float", 0);
  return {std::isnan(replaced) ? where(equal(x, x), x, values) : where(equal(x, replaced), values, x)};
}

Var linearScores(Builder& b, int64_t targets) {
  const std::vector<float> coefficients = b.reals("coefficients");
  require(targets > 0 && !coefficients.empty() && std::ssize(coefficients) % targets == 0,
          "its coefficients are invalid");
  const Var weights = b.constant(Tensor::of({targets, std::ssize(coefficients) / targets}, coefficients));
  const Var intercepts = floatList(b, "intercepts");
  require(!intercepts || knownSize(intercepts, 0) == targets, "its intercepts are invalid");
  return matMul(featureRows(b), transpose(weights, {1, 0})) + intercepts;
}

Vars linearRegressor(Builder& b) {
  require(b.text("post_transform", "NONE") == "NONE", "it transforms its results");
  return {linearScores(b, b.integer("targets", 1))};
}

Vars linearClassifier(Builder& b) {
  b.ignore({"multi_class"});
  const Dims labels = b.integers("classlabels_ints");
  require(labels.size() > 1 && b.reals("intercepts").size() == labels.size(), "it has no score for each label");
  const Var scores = linearScores(b, std::ssize(labels));
  return {bestLabel(scores, labels), postTransformed(b, scores)};
}

Vars arrayFeatureExtractor(Builder& b) {
  const int64_t rank = knownRank(b.input(0));
  const Var chosen = gather(b.input(0), reshape(b.input(1), {-1}), rank - 1);
  return {rank == 1 ? unsqueeze(chosen, {0}) : chosen};
}

Vars featureVectorizer(Builder& b) {
  const Dims widths = b.integers("inputdimensions");
  Vars parts = b.inputs();
  require(widths.size() == parts.size(), "it has no width for each input");
  for (size_t i = 0; i < parts.size(); ++i) {
    const int64_t rank = knownRank(parts[i]);
    int64_t width = 1;
    for (int64_t axis = rank == 1 ? 0 : 1; axis < rank; ++axis) width *= knownSize(parts[i], axis);
    require(width == widths[i] && width > 0, "it pads or cuts an input");
    parts[i] = reshape(cast(parts[i], ElementType::Float32), {-1, width});
  }
  return {concat(parts, 1)};
}

Vars oneHotEncoder(Builder& b) {
  const Dims categories = b.integers("cats_int64s");
  require(!categories.empty() && b.input(0).type != ElementType::String, "its categories are strings");
  // With 0, an unknown category is an error, and so has no result to keep.
  b.ignore({"zeros"});
  return {cast(equal(unsqueeze(cast(b.input(0), ElementType::Int64), {-1}), b.list(categories)), ElementType::Float32)};
}

}  // namespace

Var featureRows(Builder& b) {
  const int64_t rank = knownRank(b.input(0));
  require(rank == 1 || rank == 2, "its input is no matrix");
  const Var x = cast(b.input(0), ElementType::Float32);
  return rank == 1 ? unsqueeze(x, {0}) : x;
}

Var postTransformed(Builder& b, Var scores) {
  const std::string transform = b.text("post_transform", "NONE");
  if (transform == "LOGISTIC") return unary("Sigmoid", scores);
  if (transform == "SOFTMAX") return softmaxOfLastAxis(scores);
  require(transform == "NONE", "its post_transform is not handled");
  return scores;
}

Var bestLabel(Var scores, const Dims& labels) {
  Builder& b = *scores.builder;
  const Var best =
      b.add("ArgMax", {scores}, {Attribute::ofInt("axis", 1), Attribute::ofInt("keepdims", 0)}, ElementType::Int64);
  return labels == countingFrom(0, std::ssize(labels)) ? best : gather(b.list(labels), best);
}

Family machineLearningLowerings() {
  const auto plain = [](const char* name, Formula formula) {
    return byFormula("Write operators of ai.onnx.ml with standard ones", {fmt::format("ai.onnx.ml.{}", name)},
                     std::move(formula));
  };
  return {
      plain("ArrayFeatureExtractor", arrayFeatureExtractor),
      plain("Binarizer", binarizer),
      plain("FeatureVectorizer", featureVectorizer),
      plain("Imputer", imputer),
      plain("LinearClassifier", linearClassifier),
      plain("LinearRegressor", linearRegressor),
      plain("Normalizer", normalizer),
      plain("OneHotEncoder", oneHotEncoder),
      plain("Scaler", scaler),
  };
}

}  // namespace onnxscope::lowering
