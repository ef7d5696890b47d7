#pragma once

#include <QString>

#include "app/services/proof.h"

namespace onnxscope {

// Rich text for a PageView: each step, with its outcome as an icon and in words.
QString proofRows(const Proof& proof);

}  // namespace onnxscope
