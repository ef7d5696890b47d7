#include "app/services/blame/untruths.h"

#include "core/model/editor.h"

namespace onnxscope {
namespace {

class Auditor {
 public:
  explicit Auditor(const ModelPtr& model) : model_(*model), editor_(model) {}

  void audit(ValueId id, const Dims& dims) {
    const Value& value = model_.value(id);
    if (value.declared.kind != ValueKind::Tensor || !value.declared.shape) return;
    const std::vector<DeclaredDim>& stated = *value.declared.shape;
    bool isStale = stated.size() != dims.size();
    if (isStale) editor_.value(id).declared.shape.reset();
    for (size_t axis = 0; stated.size() == dims.size() && axis < dims.size(); ++axis) {
      const bool isWrongSize = stated[axis].size && *stated[axis].size >= 0 && *stated[axis].size != dims[axis];
      if (isWrongSize || isSecondSize(stated[axis].name, dims[axis], value))
        (*editor_.value(id).declared.shape)[axis] = {};
      isStale |= isWrongSize;
    }
    if (isStale)
      sentences_.push_back(
          fmt::format("{} is stored as {}, but is {}", value.name, declaredTypeText(value.declared), dimsText(dims)));
  }

  Untruths finish() { return {std::move(sentences_), editor_.finish()}; }

 private:
  struct Symbol {
    int64_t size;
    std::string_view firstOn;
    bool isReported = false;
  };

  bool isSecondSize(const std::string& name, int64_t size, const Value& value) {
    if (name.empty()) return false;
    Symbol& symbol = symbols_.try_emplace(name, Symbol{size, value.name}).first->second;
    if (symbol.size == size) return false;
    if (!symbol.isReported)
      sentences_.push_back(
          fmt::format("\"{}\" is {} on {} but {} on {}", name, symbol.size, symbol.firstOn, size, value.name));
    symbol.isReported = true;
    return true;
  }

  const Model& model_;
  ModelEditor editor_;
  std::map<std::string, Symbol> symbols_;
  std::vector<std::string> sentences_;
};

}  // namespace

Untruths findUntruths(const ModelPtr& model, const NamedData& feeds, const StepState& stepped) {
  Auditor auditor(model);
  for (const ValueId id : model->feedInputs())
    if (const auto feed = feeds.find(model->value(id).name); feed != feeds.end())
      auditor.audit(id, feed->second.tensor.dims());
  for (const auto& [id, seen] : stepped.observed)
    if (seen.kind == Datum::Kind::Tensor && model->producer(id)) auditor.audit(id, seen.dims);
  return auditor.finish();
}

}  // namespace onnxscope
