#pragma once

#include <QString>

#include "core/model/ids.h"

class QWidget;

// Feeding text and sound.
namespace onnxscope {

class Document;

inline const QString soundPatterns = "*.wav *.flac *.ogg";

// To `input`, or else to the one that takes sound.
void feedFromSound(Document& document, const QString& path, ValueId input);

// Whether an input takes tokens, and there is a tokenizer beside the model.
bool takesText(const Document& document);
void askForText(Document& document, QWidget* parent);

}  // namespace onnxscope
