#pragma once

#include <QTextBrowser>

#include "app/services/proof.h"

namespace onnxscope {

// The steps of a proof, each with its outcome as an icon and in words.
class ProofView : public QTextBrowser {
 public:
  ProofView();

  void setSteps(const std::vector<ProofStep>& steps);
};

// "holds on ONNX Runtime" only if every step passed; otherwise how many did, or that it fails.
QString proofStatus(const Proof& proof, const QString& provider);

}  // namespace onnxscope
