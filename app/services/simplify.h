#pragma once

#include "app/services/proof.h"
#include "core/passes/simplify/simplify.h"

namespace onnxscope {

// simplify(), with the built-in kernels to compute constants.
Result<Simplification> simplifyModel(const ModelPtr& model, const Progress& progress = {});

struct ProvenSimplification {
  Simplification simplification;
  Proof proof;          // The model may be used only if this holds. It has no steps if nothing changed.
  std::string caution;  // Why less was done than could have been; usually empty.
  double seconds = 0;   // Of simplifying, without the proof.
};

// If the proof fails, it tries again with only the rewrites that round no float. The result is then held
// against the original on the samples too.
Result<ProvenSimplification> simplifyAndProve(Worker& worker, const ModelPtr& model, const FeedPlan& plan,
                                              const ProviderConfig& config, const Samples& samples = {},
                                              const Progress& progress = {});

// "8,031 nodes and 1.7 MB of weights are now 1,873 nodes and 1.5 MB."
std::string savingsText(const Model& original, const Model& simplified);
// "Fuse GELU: needs opset 20, which `edit --opset 20` gives, and may then apply in 12 places"
std::string omissionText(const Simplification::Omission& omission);

}  // namespace onnxscope
