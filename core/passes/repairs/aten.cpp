#include "core/passes/repairs/aten.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "core/base/guarded.h"
#include "core/base/letter_case.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/model/schema.h"
#include "core/passes/change_opset.h"
#include "core/passes/finish_edit.h"
#include "core/rewrite/node_builder.h"
#include "core/rewrite/queries.h"
#include "core/shapes/infer.h"

namespace onnxscope {
namespace {

// Every replacement is written for this opset or a later one.
constexpr int64_t oldestOpsetForAten = 11;

// One call, while it is being replaced. Whatever does not fit the operator's usual signature throws an Error.
class AtenCall {
 public:
  AtenCall(Rewriter& rewriter, const Shapes& types, const Node& node)
      : rewriter_(rewriter), types_(types), node_(node), builder_(rewriter, node) {}

  // An argument is an input at its position in PyTorch's signature. Older exporters made numbers attributes.
  bool has(size_t slot) const { return static_cast<bool>(node_.input(slot)); }

  ValueId tensor(size_t slot) const {
    if (!has(slot)) refuse("an input is missing");
    return node_.input(slot);
  }

  // PyTorch converts a Python number to the tensor's type, and promotes other mixed types in ways that we do not
  // follow.
  ValueId operand(size_t slot) {
    const ElementType own = types_.of(tensor(slot)).element;
    if (own == type()) return tensor(slot);
    const auto constant = rewrite::smallConstant(rewriter_, tensor(slot));
    if (!constant || constant->rank() > 0 || (isFloating(own) && !isFloating(type()))) refuse("the types differ");
    return builder_.constant(orThrow(constant->cast(type())));
  }

  std::vector<double> numbers(size_t slot, std::string_view name) const {
    if (const Attribute* attribute = node_.attribute(name)) {
      if (!attribute->floats.empty()) return {attribute->floats.begin(), attribute->floats.end()};
      if (!attribute->ints.empty()) return {attribute->ints.begin(), attribute->ints.end()};
      refuse("{} is no number", name);
    }
    const auto constant = rewrite::smallConstant(rewriter_, tensor(slot));
    if (!constant || constant->type() == ElementType::String) refuse("{} is no constant", name);
    std::vector<double> values;
    for (int64_t i = 0; i < constant->count(); ++i) values.push_back(constant->number(i));
    return values;
  }

  double number(size_t slot, std::string_view name, std::optional<double> usual = {}) const {
    if (usual && !has(slot) && !node_.attribute(name)) return *usual;
    const std::vector<double> values = numbers(slot, name);
    if (values.size() != 1 || !(std::abs(values.front()) < 1e18)) refuse("{} is not one number", name);
    return values.front();
  }

  int64_t integer(size_t slot, std::string_view name, std::optional<double> usual = {}) const {
    return static_cast<int64_t>(number(slot, name, usual));
  }

  std::string text(size_t slot, std::string_view name, std::string usual) const {
    if (!has(slot)) return node_.stringAttribute(name).value_or(std::move(usual));
    const auto constant = rewrite::smallConstant(rewriter_, tensor(slot));
    if (!constant || constant->type() != ElementType::String || constant->count() != 1) refuse("{} is no text", name);
    return constant->as<std::string>().front();
  }

  // The node has these arguments and no others, which might change what it does.
  void takesOnly(size_t inputs, std::initializer_list<std::string_view> attributes = {}) const {
    for (size_t slot = inputs; slot < node_.inputs.size(); ++slot)
      if (has(slot)) refuse("it has more inputs");
    for (const Attribute& attribute : node_.attributes) {
      const bool namesCall = attribute.name == "operator" || attribute.name == "overload_name";
      if (!namesCall && std::ranges::count(attributes, attribute.name) == 0) refuse("it has more attributes");
    }
  }

  ElementType type() const { return types_.of(tensor(0)).element; }

  // The first argument, for operators that would make floats of integers.
  ValueId floats() const {
    if (!isFloating(type())) refuse("its input is not of floats");
    return tensor(0);
  }

  ValueId constant(double value) { return builder_.constant(orThrow(Tensor::of<double>({}, {value}).cast(type()))); }

  ValueId add(std::string opType, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) {
    return builder_.add(std::move(opType), std::move(inputs), std::move(attributes));
  }

  NodeBuilder& builder() { return builder_; }

 private:
  Rewriter& rewriter_;
  const Shapes& types_;
  const Node& node_;
  NodeBuilder builder_;
};

struct AtenRule {
  std::function<ValueId(AtenCall&)> write;
  int64_t leastOpset = oldestOpsetForAten;
};

// For operators of one tensor of floats.
AtenRule ofOneTensor(std::function<ValueId(AtenCall&, ValueId)> write) {
  return {[write = std::move(write)](AtenCall& call) {
    call.takesOnly(1);
    return write(call, call.floats());
  }};
}

AtenRule renamedTo(const char* opType) {
  return ofOneTensor([opType](AtenCall& call, ValueId x) { return call.add(opType, {x}); });
}

AtenRule ofTwoTensors(const char* opType, int64_t leastOpset = oldestOpsetForAten) {
  const auto write = [opType](AtenCall& call) {
    call.takesOnly(2);
    return call.add(opType, {call.floats(), call.operand(1)});
  };
  return {write, leastOpset};
}

AtenRule withAlpha(const char* opType) {
  return {[opType](AtenCall& call) {
    call.takesOnly(3, {"alpha"});
    const double alpha = call.number(2, "alpha", 1);
    const ValueId other = alpha == 1 ? call.operand(1) : call.add("Mul", {call.operand(1), call.constant(alpha)});
    return call.add(opType, {call.tensor(0), other});
  }};
}

AtenRule alongAxis(const char* opType) {
  const auto write = [opType](AtenCall& call) {
    call.takesOnly(2, {"dim"});
    return call.add(opType, {call.floats()}, {Attribute::ofInt("axis", call.integer(1, "dim"))});
  };
  return {write, 13};
}

AtenRule triangle(bool isUpper) {
  const auto write = [isUpper](AtenCall& call) {
    call.takesOnly(2, {"diagonal"});
    const ValueId diagonal = call.builder().scalar(call.integer(1, "diagonal", 0));
    return call.add("Trilu", {call.tensor(0), diagonal}, {Attribute::ofInt("upper", isUpper ? 1 : 0)});
  };
  return {write, 14};
}

ValueId atenHardSigmoid(AtenCall& call, ValueId x) {
  return call.add("HardSigmoid", {x}, {Attribute::ofFloat("alpha", 1.0f / 6), Attribute::ofFloat("beta", 0.5f)});
}

ValueId atenGelu(AtenCall& call) {
  call.takesOnly(2, {"approximate"});
  const ValueId x = call.floats();
  ValueId curve;
  if (call.text(1, "approximate", "none") == "tanh") {
    const ValueId cube = call.add("Mul", {call.add("Mul", {x, x}), x});
    const ValueId inner = call.add("Add", {x, call.add("Mul", {cube, call.constant(0.044715)})});
    curve = call.add("Tanh", {call.add("Mul", {inner, call.constant(std::sqrt(2 / std::numbers::pi))})});
  } else {
    curve = call.add("Erf", {call.add("Div", {x, call.constant(std::numbers::sqrt2)})});
  }
  return call.add("Mul", {call.add("Mul", {x, call.add("Add", {curve, call.constant(1)})}), call.constant(0.5)});
}

ValueId atenLeakyRelu(AtenCall& call) {
  call.takesOnly(2, {"negative_slope"});
  const auto slope = static_cast<float>(call.number(1, "negative_slope", 0.01));
  return call.add("LeakyRelu", {call.floats()}, {Attribute::ofFloat("alpha", slope)});
}

ValueId atenHardTanh(AtenCall& call) {
  call.takesOnly(3, {"min_val", "max_val"});
  return call.add("Clip", {call.floats(), call.constant(call.number(1, "min_val", -1)),
                           call.constant(call.number(2, "max_val", 1))});
}

ValueId atenLinear(AtenCall& call) {
  call.takesOnly(3);
  const ValueId product = call.add("MatMul", {call.floats(), call.add("Transpose", {call.operand(1)})});
  return call.has(2) ? call.add("Add", {product, call.operand(2)}) : product;
}

// The older form has the shape as an attribute, which moves the weight and the bias up by one.
ValueId atenLayerNorm(AtenCall& call, bool hasShapeInput) {
  call.takesOnly(hasShapeInput ? 6 : 3, {"normalized_shape", "eps", "cudnn_enable"});
  const size_t weight = hasShapeInput ? 2 : 1;
  std::vector<int64_t> axes;
  for (int64_t axis = -std::ssize(call.numbers(1, "normalized_shape")); axis < 0; ++axis) axes.push_back(axis);
  const auto mean = [&](ValueId of) { return call.builder().addWithList("ReduceMean", of, "axes", axes); };
  const ValueId centred = call.add("Sub", {call.floats(), mean(call.floats())});
  const ValueId variance = mean(call.add("Mul", {centred, centred}));
  const ValueId epsilon = call.constant(call.number(4, "eps", 1e-5));
  ValueId result = call.add("Div", {centred, call.add("Sqrt", {call.add("Add", {variance, epsilon})})});
  if (call.has(weight)) result = call.add("Mul", {result, call.operand(weight)});
  return call.has(weight + 1) ? call.add("Add", {result, call.operand(weight + 1)}) : result;
}

// Its other arguments concern only gradients.
ValueId atenEmbedding(AtenCall& call) { return call.add("Gather", {call.tensor(0), call.tensor(1)}); }

ValueId atenCumSum(AtenCall& call) {
  call.takesOnly(2, {"dim"});
  return call.add("CumSum", {call.floats(), call.builder().scalar(call.integer(1, "dim"))});
}

// Before opset 20 the modes have PyTorch's names.
ValueId atenGridSampler(AtenCall& call) {
  call.takesOnly(5, {"interpolation_mode", "padding_mode", "align_corners"});
  const bool isRenamed = call.builder().opset() >= 20;
  const std::array modes{isRenamed ? "linear" : "bilinear", "nearest", isRenamed ? "cubic" : "bicubic"};
  const std::array paddings{"zeros", "border", "reflection"};
  return call.add("GridSample", {call.floats(), call.operand(1)},
                  {Attribute::ofString("mode", modes.at(call.integer(2, "interpolation_mode"))),
                   Attribute::ofString("padding_mode", paddings.at(call.integer(3, "padding_mode"))),
                   Attribute::ofInt("align_corners", call.integer(4, "align_corners"))});
}

std::map<std::string, AtenRule> allAtenRules() {
  std::map<std::string, AtenRule> rules{
      {"add", withAlpha("Add")},
      {"bmm", ofTwoTensors("MatMul")},
      {"cumsum", {atenCumSum}},
      {"div", ofTwoTensors("Div")},
      {"embedding", {atenEmbedding}},
      {"gelu", {atenGelu}},
      {"grid_sampler", {atenGridSampler, 16}},
      {"grid_sampler_2d", {atenGridSampler, 16}},
      {"hardsigmoid", ofOneTensor(atenHardSigmoid)},
      {"hardtanh", {atenHardTanh}},
      {"leaky_relu", {atenLeakyRelu}},
      {"linear", {atenLinear}},
      {"log_softmax", alongAxis("LogSoftmax")},
      {"matmul", ofTwoTensors("MatMul")},
      {"maximum", ofTwoTensors("Max")},
      {"minimum", ofTwoTensors("Min")},
      {"mm", ofTwoTensors("MatMul")},
      {"mul", ofTwoTensors("Mul")},
      {"pow", ofTwoTensors("Pow")},
      {"softmax", alongAxis("Softmax")},
      {"sub", withAlpha("Sub")},
      {"tril", triangle(false)},
      {"triu", triangle(true)},
  };
  for (const char* opType : {"Abs",  "Acos",    "Acosh", "Asin",  "Asinh", "Atan", "Atanh",      "Ceil", "Cos",
                             "Cosh", "Erf",     "Exp",   "Floor", "Log",   "Neg",  "Reciprocal", "Relu", "Round",
                             "Selu", "Sigmoid", "Sign",  "Sin",   "Sinh",  "Sqrt", "Tan",        "Tanh"}) {
    rules.emplace(lowerCase(opType), renamedTo(opType));
  }
  const auto formula = [&](const char* name, ValueId (*write)(AtenCall&, ValueId)) {
    rules.emplace(name, ofOneTensor(write));
  };
  formula("hardswish", [](AtenCall& c, ValueId x) { return c.add("Mul", {x, atenHardSigmoid(c, x)}); });
  formula("mish", [](AtenCall& c, ValueId x) { return c.add("Mul", {x, c.add("Tanh", {c.add("Softplus", {x})})}); });
  formula("relu6", [](AtenCall& c, ValueId x) { return c.add("Clip", {x, c.constant(0), c.constant(6)}); });
  formula("rsqrt", [](AtenCall& c, ValueId x) { return c.add("Reciprocal", {c.add("Sqrt", {x})}); });
  formula("silu", [](AtenCall& c, ValueId x) { return c.add("Mul", {x, c.add("Sigmoid", {x})}); });
  formula("square", [](AtenCall& c, ValueId x) { return c.add("Mul", {x, x}); });
  return rules;
}

std::optional<AtenRule> atenRuleFor(const Node& node) {
  static const std::map<std::string, AtenRule> rules = allAtenRules();
  std::string name = atenOperatorOf(node);
  // An operator that works in place gives the same result.
  if (name.ends_with('_')) name.pop_back();
  if (!node.output(0) || node.outputs.size() > 1) return {};
  if (name == "layer_norm") {
    const bool hasShapeInput = !node.attribute("normalized_shape");
    return AtenRule{[hasShapeInput](AtenCall& call) { return atenLayerNorm(call, hasShapeInput); }};
  }
  const auto rule = rules.find(name);
  return rule == rules.end() ? std::nullopt : std::optional(rule->second);
}

// Each operator that has a rule gives the type of its first input, so types can be followed past it.
ShapesPtr typesPastAten(const Model& model) {
  InferenceOptions options;
  options.rewrite = [](Node& node, std::vector<ValueShape>& inputs) {
    if (inputs.empty() || atenOperatorOf(node).empty() || !atenRuleFor(node)) return;
    node.domain.clear();
    node.opType = "Identity";
    inputs.front() = {inputs.front().kind, inputs.front().element};
  };
  return orThrow(inferShapes(model, options));
}

std::vector<NodeId> atenNodesOf(const Model& model) {
  return filtered(model.allNodes(), [&](NodeId id) { return !atenOperatorOf(model.node(id)).empty(); });
}

// The nodes that fit their rule. A replacement that is given up halfway leaves nodes behind, so this is a trial.
std::vector<NodeId> replaceableAtenNodes(const ModelPtr& model, const Shapes& types) {
  Rewriter trial(model);
  std::vector<NodeId> nodes = atenNodesOf(*model);
  std::erase_if(nodes, [&](NodeId id) {
    const std::optional<AtenRule> rule = atenRuleFor(model->node(id));
    AtenCall call(trial, types, model->node(id));
    return !rule || !guarded([&] { return rule->write(call); });
  });
  return nodes;
}

void dropUnusedAtenImports(Rewriter& rewriter, const std::vector<NodeId>& replaced) {
  const Model& model = rewriter.base();
  std::set<std::string> unused;
  for (const NodeId id : replaced) unused.insert(model.node(id).domain);
  unused.erase("");
  for (const NodeId id : model.allNodes())
    if (rewriter.contains(id)) unused.erase(model.node(id).domain);
  std::erase_if(rewriter.editor().header().opsets, [&](const Opset& opset) { return unused.contains(opset.domain); });
}

ModelPtr withAtenReplaced(ModelPtr model, int64_t leastOpset, const Progress& progress) {
  if (model->opset() < leastOpset) {
    std::map<NodeId, int64_t> untouched;
    for (const NodeId id : atenNodesOf(*model)) untouched[id] = leastOpset;
    model = orThrow(unifyOpsets(*model, untouched).apply(model, progress));
  }
  const ShapesPtr types = typesPastAten(*model);
  const std::vector<NodeId> nodes = replaceableAtenNodes(model, *types);
  Rewriter rewriter(model);
  for (const NodeId id : nodes) {
    const Node node = rewriter.node(id);
    AtenCall call(rewriter, *types, node);
    const ValueId result = atenRuleFor(node)->write(call);
    rewriter.removeNode(id);
    rewriter.setOutput(rewriter.producer(result)->id, 0, node.output(0));
    for (const ValueId input : node.inputs) rewriter.pruneConstant(input);
  }
  dropUnusedAtenImports(rewriter, nodes);
  return orThrow(finishEdit(rewriter));
}

}  // namespace

std::string atenOperatorOf(const Node& node) {
  if (node.opType != "ATen") return node.domain == "aten" || node.domain == "org.pytorch.aten" ? node.opType : "";
  const std::string name = node.stringAttribute("operator").value_or("");
  constexpr std::string_view prefix = "aten::";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

AtenReplacement replaceAtenNodes(const ModelPtr& model) {
  const std::vector<NodeId> nodes = replaceableAtenNodes(model, *typesPastAten(*model));
  const std::set<NodeId> replaced(nodes.begin(), nodes.end());
  std::set<std::string> remaining;
  int64_t leastOpset = 0;
  for (const NodeId id : atenNodesOf(*model)) {
    if (replaced.contains(id)) {
      leastOpset = std::max(leastOpset, atenRuleFor(model->node(id))->leastOpset);
    } else {
      remaining.insert("aten::" + atenOperatorOf(model->node(id)));
    }
  }
  AtenReplacement replacement{.remaining = {remaining.begin(), remaining.end()}};
  if (nodes.empty()) return replacement;
  std::string title = fmt::format("Replace {} by standard operators", counted(std::ssize(nodes), "ATen node"));
  if (model->opset() < leastOpset) title += fmt::format(", in opset {}", leastOpset);
  replacement.edit.emplace(std::move(title), [leastOpset](const ModelPtr& current, const Progress& progress) {
    return guarded([&] { return withAtenReplaced(current, leastOpset, progress); });
  });
  return replacement;
}

}  // namespace onnxscope
