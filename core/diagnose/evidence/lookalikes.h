#pragma once

#include <map>

#include "core/model/model.h"

namespace onnxscope {

// Finds the tensors that a wrong name may have been meant for: those spelled nearly the same, and those that nothing
// reads. A search does not go through all values, since a model may have thousands of wrong names.
class Lookalikes {
 public:
  explicit Lookalikes(const Model& model);

  // Up to three that are in the readers' scope, the likeliest first. An output has no readers.
  std::vector<ValueId> of(const Value& wrong, std::span<const Use> readers) const;
  // Whether the candidate is unread, and the only value that differs from the name just in case and punctuation.
  bool isOnlyRespelling(ValueId candidate, const Value& wrong) const;

 private:
  const Model& model_;
  std::multimap<std::string, ValueId> bySpelling_;
  std::multimap<std::string, ValueId> unreadByName_;
  std::multimap<std::string, ValueId> unreadByReversedName_;
  std::multimap<int, ValueId> unreadByProducer_;
};

// From 0 to 1, where 1 is for names that differ at most in case and punctuation.
double likenessOfNames(std::string_view a, std::string_view b);
// No node reads it, and no graph returns it.
bool isUnread(const Model& model, ValueId id);

}  // namespace onnxscope
