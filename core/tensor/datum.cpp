#include "core/tensor/datum.h"

namespace onnxscope {

std::string datumText(const Datum& datum) {
  switch (datum.kind) {
    case Datum::Kind::None: break;
    case Datum::Kind::Tensor: return fmt::format("{} {}", typeName(datum.tensor.type()), dimsText(datum.tensor.dims()));
    case Datum::Kind::Sequence: return fmt::format("sequence of {}", datum.items.size());
    case Datum::Kind::Map: return fmt::format("map of {}", datum.items.empty() ? 0 : datum.items[0].tensor.count());
  }
  return "nothing";
}

int64_t byteSize(const Datum& datum) {
  int64_t bytes = std::ssize(datum.tensor.bytes());
  if (datum.tensor.type() == ElementType::String) {
    for (const std::string& text : datum.tensor.as<std::string>()) bytes += std::ssize(text);
  }
  for (const Datum& item : datum.items) bytes += byteSize(item);
  return bytes;
}

}  // namespace onnxscope
