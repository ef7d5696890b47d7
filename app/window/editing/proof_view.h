#pragma once

#include "app/panels/page_view.h"
#include "app/services/proof.h"

namespace onnxscope {

// The checks of a model that is about to be exported.
class ProofView : public PageView {
 public:
  ProofView();

  void setProof(Proof proof);

 private:
  QString write() override;

  Proof proof_;
};

// "all passed on ONNX Runtime", or how many passed or failed.
QString proofStatus(const Proof& proof, const QString& provider);

}  // namespace onnxscope
