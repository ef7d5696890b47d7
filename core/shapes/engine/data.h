#pragma once

#include "core/shapes/engine/known.h"
#include "core/shapes/engine/trails.h"
#include "core/shapes/shapes.h"
#include "core/symbolic/abbreviations.h"

namespace onnxscope {

struct Shapes::Data {
  std::vector<shapes::Known> values;  // By id.
  shapes::Trails trails;
  std::vector<std::string> reasons;

  std::vector<Symbol> symbols;
  std::map<std::string, size_t, std::less<>> symbolIndex;  // By identifier and by name.
  std::vector<Requirement> requirements;
  std::vector<Requirement> branchRequirements;
  std::vector<Conflict> conflicts;
  std::vector<Condition> assumptions;

  Abbreviations abbreviations;
  std::vector<Alias> aliases;
};

}  // namespace onnxscope
