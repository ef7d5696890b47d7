#include "app/window/editing/proof_view.h"

#include "app/panels/proof_rows.h"

namespace onnxscope {

ProofView::ProofView() {
  setAccessibleName("Checks");
  setPlaceholderText(
      "The model must pass the onnx checker, run on the current feeds, and give the original's outputs wherever the "
      "original had no error.");
}

void ProofView::setProof(Proof proof) {
  proof_ = std::move(proof);
  refresh();
}

QString ProofView::write() { return proofRows(proof_); }

QString proofStatus(const Proof& proof, const QString& provider) {
  const int64_t passed = proof.count(ProofStep::Outcome::Passed);
  if (!proof.holds()) return QString("%1 failed on %2").arg(proof.count(ProofStep::Outcome::Failed)).arg(provider);
  if (passed == std::ssize(proof.steps)) return "all passed on " + provider;
  return QString("%1 of %2 passed on %3").arg(passed).arg(proof.steps.size()).arg(provider);
}

}  // namespace onnxscope
