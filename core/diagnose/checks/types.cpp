#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/checks/checks.h"
#include "core/diagnose/refusals/opsets.h"
#include "core/model/schema.h"
#include "core/passes/edit_targets.h"
#include "core/passes/repairs/mixed_types.h"
#include "core/passes/stored_shapes.h"

namespace onnxscope {
namespace {

// An output that only needs widening may as well be declared wrongly.
bool isDetermined(const Conversion& conversion) {
  return conversion.reader.node && holdsEveryValue(conversion.to, conversion.from);
}

Fix conversionFix(const Examination& exam, const std::vector<Conversion>& conversions, const Conversion& shown) {
  const Model& model = exam.model;
  std::string title = conversions.size() == 1
                          ? fmt::format("Convert {} to {}", model.value(shown.value).name, typeName(shown.to))
                          : fmt::format("Align the types at {} places", conversions.size());
  Edit edit = preparedEdit(std::move(title), exam.snapshot, withConversions(exam.snapshot, conversions));
  const auto open = std::ranges::find_if_not(conversions, isDetermined);
  if (open == conversions.end()) return Fix::certain(std::move(edit));
  Fix fix = Fix::guess(std::move(edit), fmt::format("{} was meant to be {}, and that all values fit that type",
                                                    model.value(open->value).name, typeName(open->to)));
  for (const Conversion& conversion : conversions) {
    const WeightPtr constant = model.constant(conversion.value);
    if (!constant || holdsEveryValue(conversion.to, conversion.from)) continue;
    if (isConstantThatFits(model, conversion.value, conversion.to)) continue;
    fix.objections.push_back(
        fmt::format("{} may not keep its value in {}", model.value(conversion.value).name, typeName(conversion.to)));
  }
  fix.objections = shortened(fix.objections, 3);
  return fix;
}

std::string messageOf(const Model& model, const Conversion& first, ElementType partnerType) {
  const std::string& name = model.value(first.value).name;
  if (!first.reader.node && first.partner) {
    return fmt::format("its subgraph returns {} where {} belongs", typeName(first.from), typeName(first.to));
  }
  if (!first.reader.node) {
    return fmt::format("the output {} is {}, but is declared {}", name, typeName(first.from), typeName(first.to));
  }
  if (first.partner) {
    return fmt::format("its inputs must have one type, but are {} and {}", typeName(partnerType), typeName(first.from));
  }
  const Node& node = model.node(first.reader.node);
  return fmt::format("its input {} cannot be {}", findSchema(model, node)->input(first.reader.slot)->name,
                     typeName(first.from));
}

void checkOperands(Examination& exam) {
  const Model& model = exam.model;
  if (!hasMixedTypes(model, exam.symbolic)) return;
  const auto conversions = planConversions(model, exam.progress);
  if (!conversions) throw Examination::Cancelled{};
  if (conversions->empty()) return;
  const auto focused =
      std::ranges::find_if(*conversions, [&](const Conversion& c) { return c.reader.node == exam.focus; });
  const Conversion& first = exam.focus && focused != conversions->end() ? *focused : conversions->front();
  // Both may have to be widened, as uint32 and int32 do.
  const auto ofPartner = std::ranges::find_if(*conversions, [&](const Conversion& c) {
    return c.value == first.partner && c.reader.node == first.reader.node;
  });
  const ElementType partnerType = ofPartner == conversions->end() ? first.to : ofPartner->from;
  Diagnostic found{.code = codes::mixedTypes,
                   .message = messageOf(model, first, partnerType),
                   .node = first.reader.node ? first.reader.node
                           : first.partner   ? model.graph(model.value(first.value).graph).owner
                                             : model.producer(first.value),
                   .value = first.value};
  const auto addCause = [&](ValueId id, ElementType type) {
    found.causes.push_back(valueCause(model, id, fmt::format("{} is {}", model.value(id).name, typeName(type))));
  };
  addCause(first.value, first.from);
  if (const auto origin = typeOriginCause(model, exam.symbolic, first.value)) found.causes.push_back(*origin);
  if (first.partner) addCause(first.partner, partnerType);
  if (conversions->size() > 1)
    found.details.push_back(counted(std::ssize(*conversions), "place") + " need another type");

  if (first.reader.node && !first.partner) suggestOpset(exam, model.node(first.reader.node), found);
  found.fixes.push_back(conversionFix(exam, *conversions, first));
  for (const Conversion& conversion : *conversions) exam.explainedNodes.insert(conversion.reader.node);
  exam.report(std::move(found));
}

void checkStoredTypes(Examination& exam) {
  const Model& model = exam.model;
  std::vector<ValueId> stale;
  for (const ValueId id : model.allValues()) {
    const Value& value = model.value(id);
    const ValueShape& actual = exam.symbolic.of(id);
    if (value.declared.kind != ValueKind::Tensor || actual.kind != ValueKind::Tensor) continue;
    if (value.declared.element == ElementType::Undefined || actual.element == ElementType::Undefined) continue;
    if (value.declared.element != actual.element && !model.graph(value.graph).function) stale.push_back(id);
  }
  if (stale.empty()) return;
  const auto focused = std::ranges::find_if(stale, [&](ValueId id) { return model.producer(id) == exam.focus; });
  const Value& first = model.value(exam.focus && focused != stale.end() ? *focused : stale.front());
  Diagnostic found{.code = codes::staleType,
                   .severity = exam.runtime.trustsStoredShapes ? Severity::Error : Severity::Note,
                   .message = fmt::format("{} is {}, which is not what the file says", first.name,
                                          typeName(exam.symbolic.of(first.id).element)),
                   .node = model.producer(first.id),
                   .value = first.id,
                   .causes = {valueCause(model, first.id, "its stored type is " + declaredTypeText(first.declared))},
                   .fixes = {Fix::certain(correctStoredShapes())},
                   .misdeclared = stale};
  if (stale.size() > 1) found.details.push_back(counted(std::ssize(stale), "stored type") + " are out of date");
  exam.report(std::move(found));
}

}  // namespace

void checkTypes(Examination& exam) {
  checkOperands(exam);
  if (exam.countOf(codes::mixedTypes) == 0) checkStoredTypes(exam);
}

}  // namespace onnxscope
