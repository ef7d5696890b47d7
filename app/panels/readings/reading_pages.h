#pragma once

#include "app/services/readings.h"

class QWidget;

namespace onnxscope {

class Document;

// The subject must allow the view.
QWidget* makeReadingPage(Document& document, const readings::Subject& subject, readings::View view,
                         std::function<void()> chooseLabels);

}  // namespace onnxscope
