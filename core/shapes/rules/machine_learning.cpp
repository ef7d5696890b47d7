#include <algorithm>
#include <numeric>

#include "core/shapes/engine/engine.h"
#include "core/shapes/rules/rules.h"

// ai.onnx.ml. Its operators take [rows, features], or [features] for one row.
namespace onnxscope::shapes {
namespace {

using enum ElementType;

int64_t lengthOf(const Op& op, std::string_view attribute) {
  const Attribute* list = op.node().attribute(attribute);
  return list ? std::ssize(list->ints) + std::ssize(list->floats) + std::ssize(list->strings) : 0;
}

Dim rowsOf(const Op& op) { return op.shapeOfAtLeast(0, 1).size() == 1 ? Dim{1} : op.shape(0)[0]; }

void requireFeatures(Op& op, int64_t count) {
  if (op.shape(0).size() == 2) op.same(op.shape(0)[1], {count}, "the input's features and the operator's");
}

void requireFeature(Op& op, const Dim& index) {
  const Axes x = op.shape(0);
  op.require(isLess(index, x[-1]), Demand::Index, {x[-1], index}, "feature {} is out of range: {} has {} features",
             index, x, x[-1]);
}

// Older versions of ONNX Runtime count the features that leaves name too.
void requireTreeFeatures(Op& op) {
  const Attribute* features = op.node().attribute("nodes_featureids");
  const Attribute* modes = op.node().attribute("nodes_modes");
  if (!features || features->ints.empty() || op.shape(0).size() != 2) return;
  int64_t lastRead = -1;
  for (size_t i = 0; i < features->ints.size(); ++i) {
    const bool isLeaf = modes && i < modes->strings.size() && modes->strings[i] == "LEAF";
    if (!isLeaf) lastRead = std::max(lastRead, features->ints[i]);
  }
  requireFeature(op, {lastRead});
  op.demandOnlyAs(Caveat::OlderOnnxRuntime);
  requireFeature(op, {std::ranges::max(features->ints)});
}

void scaler(Op& op) {
  op.copyShape(0);
  if (lengthOf(op, "scale") > 1) requireFeatures(op, lengthOf(op, "scale"));
}

void arrayFeatureExtractor(Op& op) {
  const Axes x = op.shapeOfAtLeast(0, 1);
  const Dim count = op.product(op.shape(1));
  op.setShape(x.size() == 1 ? Shape{{1}, count} : x.with(-1, count));
  if (const auto indices = extremesOf(op, 1)) requireFeature(op, indices->greatest);
}

void castMap(Op& op) {
  const std::string to = op.text("cast_to", "TO_FLOAT");
  op.setType(to == "TO_STRING" ? String : to == "TO_INT64" ? Int64 : Float32);
  op.setShape({{1}, op.text("map_form", "DENSE") == "DENSE" ? op.dataSize() : Dim{op.positive("max_map", 1)}});
}

void swapStringsAndIntegers(Op& op) {
  op.setType(op.type(0) == String ? Int64 : op.type(0) == Int64 ? String : Undefined);
  op.copyShape(0);
}

void labelEncoder(Op& op) {
  if (op.opset() < 2) return swapStringsAndIntegers(op);
  const Attribute* tensor = op.node().attribute("values_tensor");
  op.setType(tensor                           ? tensor->tensors.at(0)->type()
             : lengthOf(op, "values_strings") ? String
             : lengthOf(op, "values_int64s")  ? Int64
                                              : Float32);
  op.copyShape(0);
}

// The type is that of the map's values, which only the input's declaration tells.
void dictVectorizer(Op& op) {
  if (op.has(0)) op.setType(op.engine().model().value(op.node().input(0)).declared.contained.at(0).element);
  op.setShape({{1}, {lengthOf(op, "string_vocabulary") + lengthOf(op, "int64_vocabulary")}});
}

void featureVectorizer(Op& op) {
  op.setType(Float32);
  const Dims widths = op.node().intsAttribute("inputdimensions").value_or(Dims());
  op.setShape({rowsOf(op), {std::accumulate(widths.begin(), widths.end(), Expr(0))}});
}

void oneHotEncoder(Op& op) {
  op.setType(Float32);
  op.setShape(join({op.shape(0), {{lengthOf(op, "cats_int64s") + lengthOf(op, "cats_strings")}}}));
}

int64_t classCount(const Op& op) {
  return lengthOf(op, "classlabels_strings") + lengthOf(op, "classlabels_ints") + lengthOf(op, "classlabels_int64s");
}

void classify(Op& op, const Expr& scores) {
  op.setType(lengthOf(op, "classlabels_strings") ? String : Int64);
  op.setType(Float32, 1);
  op.setShape({rowsOf(op)});
  op.setShape({rowsOf(op), {scores}}, 1);
}

void treeClassifier(Op& op) {
  classify(op, classCount(op));
  requireTreeFeatures(op);
}

// One score stands for two where there are two classes.
void linearClassifier(Op& op) {
  const int64_t intercepts = lengthOf(op, "intercepts");
  classify(op, intercepts == 0 || (intercepts == 1 && classCount(op) == 2) ? classCount(op) : intercepts);
}

// Without probabilities, a kernel machine scores each pair of classes.
void svmClassifier(Op& op) {
  const int64_t classes = classCount(op);
  const bool byPairs = classes > 2 && lengthOf(op, "vectors_per_class") > 0 && lengthOf(op, "prob_a") == 0;
  classify(op, byPairs ? classes * (classes - 1) / 2 : classes);
}

void regressor(Op& op) { op.setShape({rowsOf(op), {op.integer("n_targets", op.integer("targets", 1))}}); }

void svmRegressor(Op& op) {
  regressor(op);
  const int64_t vectors = op.integer("n_supports", 0);
  requireFeatures(op, vectors > 0 ? lengthOf(op, "support_vectors") / vectors : lengthOf(op, "coefficients"));
}

void treeRegressor(Op& op) {
  regressor(op);
  requireTreeFeatures(op);
}

// A sequence of maps, which has no element type or shape.
void zipMap(Op& op) {
  op.out() = {{ValueKind::Sequence}};
  op.out().sequence = std::make_shared<const Sequence>(Sequence{rowsOf(op)});
  Op::giveUp("gives maps, which have no shape");
}

}  // namespace

Family machineLearningRules() {
  return {
      {"ml:Binarizer ml:Imputer", likeInput},
      {"ml:Normalizer", giving<Float32>},
      {"ml:Scaler", giving<Float32, scaler>},
      {"ml:ArrayFeatureExtractor", arrayFeatureExtractor},
      {"ml:CastMap", castMap},
      {"ml:CategoryMapper", swapStringsAndIntegers},
      {"ml:LabelEncoder", labelEncoder},
      {"ml:DictVectorizer", dictVectorizer},
      {"ml:FeatureVectorizer", featureVectorizer},
      {"ml:OneHotEncoder", oneHotEncoder},
      {"ml:LinearClassifier", linearClassifier},
      {"ml:SVMClassifier", svmClassifier},
      {"ml:TreeEnsembleClassifier", treeClassifier},
      {"ml:LinearRegressor", giving<Float32, regressor>},
      {"ml:SVMRegressor", giving<Float32, svmRegressor>},
      {"ml:TreeEnsembleRegressor", giving<Float32, treeRegressor>},
      {"ml:TreeEnsemble", treeRegressor},
      {"ml:ZipMap", zipMap},
  };
}

}  // namespace onnxscope::shapes
