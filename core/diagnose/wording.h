#pragma once

#include "core/diagnose/diagnostic.h"
#include "core/model/model.h"
#include "core/shapes/shapes.h"

// The phrases and causes that diagnostics are made of.
namespace onnxscope {

// "certain" or "guess".
std::string_view confidenceName(const Fix& fix);
// For a guess: a line with its assumption, and one for each objection.
std::vector<std::string> assumptionLines(const Fix& fix);

// "/MatMul_7 (MatMul)".
std::string nodeText(const Model& model, NodeId node);
// "Gelu", or "com.microsoft.Gelu".
std::string operatorText(const Node& node);
// "3 nodes are like this one".
std::string alikeText(size_t nodes);
// The name of the diagnostic's node, or else of its value; empty when it concerns the whole model.
std::string placeName(const Model& model, const Diagnostic& diagnostic);
// The same, with a node's operator and what it lies in.
std::string placeText(const Model& model, const Diagnostic& diagnostic);
// "axis 1 of image".
std::string axisText(const Model& model, Place axis);
// A symbol as the file writes it, or the axis that it stands for where the file gives no name. A name that an
// exporter made up comes with its axis: "s77 (axis 0 of image)".
std::string symbolText(const Model& model, const Symbol& symbol);
// The same, always with its input: "time (axis 1 of frames)".
std::string placedSymbolText(const Model& model, const Symbol& symbol);
using SymbolNamer = std::function<std::string(const Model&, const Symbol&)>;
// "batch is 3 and width is 15".
std::string sizesText(const Model& model, const Shapes& shapes, const std::vector<std::string>& identifiers,
                      const Sizes& sizes, const SymbolNamer& nameOf = symbolText);
// A line for each input of the node: "tokens is int64 [batch, length] = 2×19". `concrete` may be null.
std::vector<std::string> inputLines(const Model& model, NodeId node, const Shapes& symbolic, const Shapes* concrete);
// Keeps a list short enough for a callout; the last line then counts the rest.
std::vector<std::string> shortened(std::vector<std::string> lines, size_t most = 4);

// Of kind Input for a fed input, and Tensor otherwise.
Cause valueCause(const Model& model, ValueId value, std::string message);
Cause nodeCause(const Model& model, NodeId node, std::string message);
Cause symbolCause(const Symbol& symbol, std::string message);

// Where a value's data enters the model: the fed inputs that it is computed from, nearest first.
std::vector<ValueId> feedsBehind(const Model& model, ValueId value);
// The node that computes a value's elements, looking through casts and reshapes; "none" for a feed or a weight.
NodeId computingNode(const Model& model, ValueId value);
// The Cast, constant or input further up from which a value has its element type.
std::optional<Cause> typeOriginCause(const Model& model, const Shapes& shapes, ValueId value);
// Fills `path` with a shortest way from each cause to the node, unless the check gave one.
void fillPath(const Model& model, Diagnostic& diagnostic);

}  // namespace onnxscope
