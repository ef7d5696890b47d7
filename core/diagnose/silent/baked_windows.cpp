// avg_pool2d(x, x.shape[2:]) is traced with the example's size as its window. The file does not say what that size was,
// but the nodes after the pool do: they treat its result as one position.

#include <algorithm>
#include <ranges>

#include "core/base/text.h"
#include "core/diagnose/silent/checks.h"
#include "core/diagnose/silent/queries.h"
#include "core/passes/repairs/traced_numbers.h"
#include "core/shapes/equations.h"
#include "core/shapes/node_axes.h"

namespace onnxscope::silent {
namespace {

constexpr int firstSpatialAxis = 2;

// A pool with no padding whose window could be all that its input had.
struct PoolWindow {
  const Node* node = nullptr;
  Dims kernel;
  Dims axes;            // Those that it pools.
  int dynamicAxis = 0;  // The first of them that is dynamic.
};

std::optional<PoolWindow> windowOf(const Examination& exam, const Node& node) {
  PoolWindow window{.node = &node, .kernel = node.intsAttribute("kernel_shape").value_or(Dims())};
  const size_t count = window.kernel.size();
  const auto listOf = [&](const char* name, int64_t usual) {
    return node.intsAttribute(name).value_or(Dims(count, usual));
  };
  const Dims strides = listOf("strides", 1);
  const auto& shape = exam.symbolic.of(node.input(0)).shape;
  if (!shape || shape->size() != count + firstSpatialAxis || strides.size() != count || !node.output(0) ||
      node.output(1) || listOf("dilations", 1) != Dims(count, 1) ||
      std::ranges::any_of(listOf("pads", 0), [](int64_t pad) { return pad != 0; }) ||
      node.stringAttribute("auto_pad").value_or("").starts_with("SAME"))
    return {};
  for (size_t i = 0; i < count; ++i) {
    if (strides[i] != 1 && strides[i] != window.kernel[i]) return {};
    const int axis = static_cast<int>(i) + firstSpatialAxis;
    const Expr& size = (*shape)[axis].expr;
    if (window.kernel[i] == 1 && size != 1) continue;
    if (size != window.kernel[i] && inputSymbolsOf(exam.symbolic, size).empty()) return {};
    window.axes.push_back(axis);
    if (!size.constant() && window.dynamicAxis == 0) window.dynamicAxis = axis;
  }
  return window.dynamicAxis == 0 ? std::nullopt : std::optional(window);
}

// Finds the node or the output that takes a pool's result to have one position.
class OnePositionSearch {
 public:
  OnePositionSearch(const Examination& exam, const PoolWindow& window)
      : model_(exam.model),
        shapes_(exam.symbolic),
        window_(window),
        axis_(window.dynamicAxis),
        unpooled_(sizeAt(shapes_, {window.node->input(0), axis_})) {}

  std::optional<Cause> run() const {
    constexpr size_t mostValues = 32;
    std::vector<ValueId> values{window_.node->output(0)};
    for (size_t i = 0; i < std::min(values.size(), mostValues); ++i) {
      if (isDeclaredWithOne(values[i]))
        return valueCause(model_, values[i],
                          fmt::format("the output {} is declared with one position", model_.value(values[i]).name));
      for (const Use use : model_.uses(values[i])) {
        const Node& reader = model_.node(use.node);
        if (!reader.output(0) || !readsElements(reader, use.slot)) continue;
        if (const char* what = useOfResultBy(reader, use.slot))
          return nodeCause(model_, reader.id, fmt::format("{} {}", nodeText(model_, reader.id), what));
        if (worksPerPosition(reader, values[i])) values.push_back(reader.output(0));
      }
    }
    return {};
  }

 private:
  bool isDeclaredWithOne(ValueId id) const {
    const auto& declared = model_.value(id).declared.shape;
    return model_.isGraphOutput(id) && declared && axis_ < std::ssize(*declared) && (*declared)[axis_].size == 1;
  }

  const char* useOfResultBy(const Node& reader, int slot) const {
    const auto isUnpooled = [&](ValueId id) { return sizeAt(shapes_, {id, axis_}) == unpooled_; };
    if (ops::isElementwise(reader) && std::ranges::any_of(reader.inputs, isUnpooled))
      return "spreads its result over the whole map";
    if (slot != 0) return nullptr;
    if (reader.is("Expand") && sizeAt(shapes_, {reader.input(1), axis_, Place::Part::Element}) == unpooled_)
      return "spreads its result over the whole map";
    if (dropsAxis(reader)) return "takes its result to have one position";
    return makesFeatures(reader) ? "flattens its result into features" : nullptr;
  }

  bool dropsAxis(const Node& reader) const {
    if (reader.is("Gather"))
      return axisOfValue(shapes_, reader.input(0), reader.intAttribute("axis").value_or(0)) >= firstSpatialAxis &&
             fixedNumber(model_, reader.input(1)) == 0 && window_.axes.size() == window_.kernel.size() && isLarge();
    if (!reader.is("Squeeze")) return false;
    if (!reader.input(1) && !reader.attribute("axes")) return true;
    return std::ranges::any_of(axisMapOf(model_, shapes_, reader).value_or(ops::AxisMap()), [&](const auto& mapped) {
      const int axis = mapped.inputs.front().axis;
      return !mapped.output && std::ranges::count(window_.axes, axis) > 0 &&
             !sizeAt(shapes_, {window_.node->input(0), axis}).constant();
    });
  }

  // A window of 2 or 3 is there to halve a map.
  bool isLarge() const { return std::ranges::max(window_.kernel) > 3; }

  bool makesFeatures(const Node& reader) const {
    const auto& flat = shapes_.of(reader.output(0)).shape;
    if (!ops::isAnyOf(reader, {"Flatten", "Reshape"}) || window_.axes.size() != window_.kernel.size() || !flat ||
        flat->size() != 2)
      return false;
    if (flat->back().expr.constant()) return flat->back().expr == sizeAt(shapes_, {reader.input(0), 1});
    // Whether a layer takes as many features as there are channels shows when the repair is tried.
    return isLarge() || std::ranges::any_of(model_.uses(reader.output(0)), [&](Use use) {
             return ops::describe(model_.node(use.node)).slotOf(ops::Role::Weight).has_value();
           });
  }

  bool worksPerPosition(const Node& reader, ValueId input) const {
    const auto& before = shapes_.of(input).shape;
    const auto& after = shapes_.of(reader.output(0)).shape;
    if (!before || !after || before->size() != after->size() || (*before)[axis_].expr != (*after)[axis_].expr)
      return false;
    if (reader.is("Conv")) return sizeAt(shapes_, {reader.input(1), axis_}) == 1;
    return ops::isElementwise(reader) || ops::has(reader, ops::Quantizes) || reader.is("BatchNormalization");
  }

  const Model& model_;
  const Shapes& shapes_;
  const PoolWindow& window_;
  int axis_;
  Expr unpooled_;
};

Diagnostic bakedWindow(const Examination& exam, const PoolWindow& window, Cause sign) {
  const Model& model = exam.model;
  const Node& pool = *window.node;
  const Symbol& symbol =
      *inputSymbolsOf(exam.symbolic, sizeAt(exam.symbolic, {pool.input(0), window.dynamicAxis})).front();
  return {
      .code = codes::bakedWindow,
      .severity = Severity::Warning,
      .message = fmt::format("its window is a fixed {}, but seems meant to cover a map of any size",
                             compactDimsText(window.kernel)),
      .details = inputLines(model, pool.id, exam.symbolic, exam.concrete),
      .node = pool.id,
      .causes = {nodeCause(model, pool.id,
                           fmt::format("{} pools {} at a time, so it covers its input only at that size",
                                       nodeText(model, pool.id), compactDimsText(window.kernel))),
                 std::move(sign), dynamicAxisCause(exam, symbol)},
      .advice = {"in the model's code, use a global pool, or a mean or maximum over the axes, and no window that is "
                 "taken from the input's size"}};
}

}  // namespace

void checkBakedWindows(Examination& exam) {
  std::vector<NodeAxes> pools;
  Diagnostic found;
  bool isFedAsTraced = true;
  for (const NodeId id : exam.model.mainGraph().nodes) {
    const Node& node = exam.model.node(id);
    const auto window = node.is("AveragePool") || node.is("MaxPool") ? windowOf(exam, node) : std::nullopt;
    const auto sign = window ? OnePositionSearch(exam, *window).run() : std::nullopt;
    if (!sign) continue;
    if (pools.empty()) found = bakedWindow(exam, *window, *sign);
    pools.push_back({id, window->axes});
    const auto dims = exam.concrete ? exam.concrete->of(node.input(0)).dims() : std::nullopt;
    if (dims && !std::ranges::equal(*dims | std::views::drop(firstSpatialAxis), window->kernel)) isFedAsTraced = false;
  }
  if (pools.empty()) return;

  const Edit edit = poolWholeAxes(pools);
  const auto repaired = edit.apply(exam.snapshot);
  if (!repaired || exam.infer(**repaired)->conflicts().size() > exam.symbolic.conflicts().size()) return;
  if (pools.size() > 1) found.details.push_back(fmt::format("{} pools are like this", pools.size()));
  if (const auto gone = exam.concrete ? exam.explainConflictsGoneFrom(*exam.inferOnFeeds(**repaired))
                                      : std::vector<const Conflict*>();
      !gone.empty()) {
    found.severity = Severity::Error;
    exam.describe(*gone.front(), found);
  }
  Fix& fix = found.fixes.emplace_back(Fix::guess(edit, "the window is the size that the map had in the trace"));
  if (isFedAsTraced) fix.untestedAxes = {found.causes.back().name};
  exam.report(std::move(found));
}

}  // namespace onnxscope::silent
