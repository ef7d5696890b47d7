#pragma once

#include "core/base/progress.h"
#include "core/model/format/external_data.h"
#include "core/model/model_data.h"

// From protobuf's wire format to our types. All of these throw.
namespace onnxscope::format {

// Weights that the onnx library was shown only by number (see withPlaceholders), to be put back.
using Placeholders = std::vector<WeightPtr>;

// Reads the messages that need no knowledge of the graph around them. It relies on censusOf() to bound their nesting.
class PartDecoder {
 public:
  explicit PartDecoder(ExternalFiles& files, const Placeholders* placeholders = nullptr)
      : files_(files), placeholders_(placeholders) {}

  WeightPtr tensor(Reader reader);
  WeightPtr sparseTensor(Reader reader);
  DeclaredType type(Reader reader);
  Attribute attribute(Reader reader, const std::function<GraphId(Reader)>& subgraph);
  std::pair<std::string, std::string> entry(Reader reader);

 private:
  void typeDetails(Reader reader, DeclaredType& type, std::string& extra);
  std::vector<DeclaredDim> shape(Reader reader, std::string& extra);
  bool attributeValue(uint32_t key, const Reader& reader, Attribute& attribute,
                      const std::function<GraphId(Reader)>& subgraph);

  ExternalFiles& files_;
  const Placeholders* placeholders_;
};

// Leaves the source for the caller to fill.
ModelParts decodeModel(Reader reader, PartDecoder& decoder, const Progress& progress = {});

}  // namespace onnxscope::format
