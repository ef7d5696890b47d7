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

}  // namespace onnxscope
