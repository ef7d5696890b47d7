#pragma once

#include "core/diagnose/examination.h"

// What the checks for silent faults ask of a model.
namespace onnxscope::silent {

// The integers of a constant, or of a small tensor that follows from constants.
std::optional<Dims> fixedIntegers(const Examination& exam, ValueId value);
// The value of a constant of one element, which may be read through views and casts.
std::optional<double> fixedNumber(const Model& model, ValueId value);
// The axis counted from the front, if the value has it.
std::optional<int> axisOfValue(const Shapes& shapes, ValueId value, int64_t axis);
// The symbols of a size, if all of them are sizes of inputs.
std::vector<const Symbol*> inputSymbolsOf(const Shapes& shapes, const Expr& size);
// Whether the node reads the elements of that input, rather than only its shape or its type.
bool readsElements(const Node& node, size_t slot);
// Whether a warning about the symbol would repeat another, or be moot because it works at one size only.
bool isSettled(const Examination& exam, const Symbol& symbol);
// An axis of an output that the file declares with the symbol's name.
std::optional<Place> outputAxisNamed(const Model& model, const Symbol& symbol);
// "batch is 3" if that is fed, and otherwise that it is dynamic.
Cause dynamicAxisCause(const Examination& exam, const Symbol& symbol);
// Whether the file comes from an exporter that records one run of a program.
bool wasTraced(const Model& model);
// That advice if PyTorch made the file, and otherwise how its exporter avoids baking a size in.
std::string sizeAdvice(const Model& model, const std::string& forPyTorch);
// The repair that carries a batch through the nodes that take it to be 1, if there is one.
std::optional<Fix> carryingBatch(const Examination& exam, const Symbol& batch);

}  // namespace onnxscope::silent
