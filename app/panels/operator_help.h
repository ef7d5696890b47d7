#pragma once

#include <QString>

namespace onnxscope {

struct OperatorSchema;

// Rich text for a PageView.
QString operatorHelp(const OperatorSchema& schema);

}  // namespace onnxscope
