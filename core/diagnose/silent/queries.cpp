#include "core/diagnose/silent/queries.h"

#include "core/diagnose/evidence/objections.h"
#include "core/diagnose/exporter.h"
#include "core/model/queries.h"
#include "core/ops/ops.h"
#include "core/rewrite/queries.h"
#include "core/shapes/size_search.h"

namespace onnxscope::silent {

std::optional<Dims> fixedIntegers(const Examination& exam, ValueId value) {
  if (!value) return {};
  if (exam.symbolic.of(value).elements) return rewrite::knownIntegers(exam.symbolic.of(value));
  const WeightPtr weight = exam.model.constant(value);
  const std::optional<Tensor> tensor = weight && isInteger(weight->type()) ? readIfSmall(weight) : std::nullopt;
  return tensor ? std::optional(tensor->integers()) : std::nullopt;
}

std::optional<double> fixedNumber(const Model& model, ValueId value) {
  constexpr int mostSteps = 8;
  for (int step = 0; value && step < mostSteps; ++step) {
    if (const WeightPtr weight = model.constant(value)) {
      if (weight->count() != 1 || weight->type() == ElementType::String) return {};
      const auto tensor = weight->read();
      return tensor ? std::optional(tensor->number(0)) : std::nullopt;
    }
    const Node* producer = producerNode(model, value);
    if (!producer || !ops::has(*producer, ops::View | ops::Casts)) return {};
    value = producer->input(0);
  }
  return {};
}

std::optional<int> axisOfValue(const Shapes& shapes, ValueId value, int64_t axis) {
  const auto& shape = shapes.of(value).shape;
  if (!shape || axis < -std::ssize(*shape) || axis >= std::ssize(*shape)) return {};
  return static_cast<int>(axis < 0 ? axis + std::ssize(*shape) : axis);
}

std::vector<const Symbol*> inputSymbolsOf(const Shapes& shapes, const Expr& size) {
  std::vector<const Symbol*> symbols;
  for (const std::string& identifier : size.symbols()) {
    const Symbol* symbol = shapes.findSymbol(identifier);
    if (!symbol || symbol->axes.empty()) return {};
    symbols.push_back(symbol);
  }
  return symbols;
}

bool readsElements(const Node& node, size_t slot) {
  const ops::Role role = ops::roleOf(node, slot);
  return role != ops::Role::ShapeOnly && role != ops::Role::TypeOnly;
}

bool isSettled(const Examination& exam, const Symbol& symbol) {
  return exam.explainedSymbols.contains(symbol.identifier) || onlySize(exam.symbolic, symbol.identifier);
}

std::optional<Place> outputAxisNamed(const Model& model, const Symbol& symbol) {
  for (const ValueId id : symbol.isPlaceholder ? std::vector<ValueId>() : model.mainGraph().outputs) {
    const auto& shape = model.value(id).declared.shape;
    for (int axis = 0; shape && axis < std::ssize(*shape); ++axis) {
      if ((*shape)[axis].name == symbol.name) return Place{id, axis};
    }
  }
  return {};
}

Cause dynamicAxisCause(const Examination& exam, const Symbol& symbol) {
  const bool isFed = exam.concrete && !exam.feedShapes.chosen.contains(symbol.identifier);
  return symbolCause(symbol, isFed ? sizesText(exam.model, exam.symbolic, {symbol.identifier}, exam.feedShapes.sizes)
                                   : symbolText(exam.model, symbol) + " is declared dynamic");
}

bool wasTraced(const Model& model) {
  const Exporter exporter = exporterOf(model);
  return exporter != Exporter::Unknown && exporter != Exporter::Skl2onnx;
}

std::string sizeAdvice(const Model& model, const std::string& forPyTorch) {
  const Exporter exporter = exporterOf(model);
  return exporter == Exporter::TorchScript || exporter == Exporter::Dynamo ? forPyTorch : bakedSizeAdvice(model);
}

std::optional<Fix> carryingBatch(const Examination& exam, const Symbol& batch) {
  const SymbolSet symbols{batch.identifier};
  const auto sizes = tracedSizes(exam.model, exam.symbolic, symbols);
  if (!sizes) return {};
  const Tracing tracing{*sizes, symbols};
  const auto repair = freeBakedSizes(exam.snapshot, exam.symbolic, tracing, exam.progress);
  if (!repair) throw Examination::Cancelled{};
  if (!*repair || (*repair)->sites.empty()) return {};
  return freeingGuess(exam, fmt::format("Carry {} through the model", symbolText(exam.model, batch)), **repair,
                      tracing);
}

}  // namespace onnxscope::silent
