#pragma once

#include "core/cost/cost.h"

namespace onnxscope {

// A figure as an expression over the input symbols.
struct Formula {
  std::vector<Expr> terms;  // Their sum. Mostly there is one; a sum that grows too long goes on in the next.
  bool isWhole = true;      // False if a part is left out, since only the current sizes tell it.

  void add(const Expr& term);
  std::optional<double> evaluate(const Sizes& sizes) const;
  std::string text(const layout::ShortNames& names) const;
};

Formula multiplyAddsFormula(const ModelCost& cost);
// In bytes, of the tensors that are held at the peak. At other sizes the peak may lie elsewhere, and be higher.
Formula peakMemoryFormula(const ModelCost& cost);
// In bytes for each token.
Formula cacheGrowthFormula(const ModelCost& cost);

// "seq = sequence_length", for each short name in the texts of those three.
std::vector<std::string> formulaLegend(const ModelCost& cost);

}  // namespace onnxscope
