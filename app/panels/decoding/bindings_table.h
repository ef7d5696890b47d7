#pragma once

#include <QTreeWidget>

#include "core/feeds/decoding/loop.h"
#include "core/model/ids.h"

namespace onnxscope {

// What each input of a loop gets, and which output has the logits. A row can be given another binding.
class BindingsTable : public QTreeWidget {
 public:
  // The arguments are those of one of decoding::Corrections.
  using Corrected = std::function<void(const std::string& name, const std::string& binding)>;

  explicit BindingsTable(Corrected corrected);

  // `encoder` may be null.
  void setLoop(ModelPtr model, ModelPtr encoder, const decoding::Loop& loop);

 private:
  class Delegate;

  Corrected corrected_;
  ModelPtr model_;
  ModelPtr encoder_;
  decoding::Loop loop_;
  std::vector<ValueId> inputs_;  // By row. "None" is the row of the logits.
};

}  // namespace onnxscope
