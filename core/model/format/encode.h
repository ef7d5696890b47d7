#pragma once

#include "core/model/format/decode.h"

// From our types to protobuf's wire format. All of these throw.
namespace onnxscope::format {

// Says where a dense weight's data goes: the entries of its external data, or nothing to write it inline.
using Placement = std::function<std::optional<Metadata>(const WeightPtr&)>;

// Leaves data where it is, and refuses a data file that has changed. The model must have passed checkExternalData().
std::optional<Metadata> inPlace(const WeightPtr& weight);
// Gives large weights the location "#NUMBER", which the onnx library takes for data that is held elsewhere.
Placement withPlaceholders(Placeholders& placeholders);

Writer encodeTensor(const WeightPtr& weight, std::string_view name, const Placement& placement);
Writer encodeType(const DeclaredType& type);
Writer encodeEntry(const std::pair<std::string, std::string>& entry);
Writer encodeAttribute(const Attribute& attribute, const Placement& placement,
                       const std::function<Writer(GraphId)>& subgraph);
Writer encodeModel(const Model& model, const Placement& placement);

}  // namespace onnxscope::format
