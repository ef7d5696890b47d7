#pragma once

#include "core/model/ids.h"

class QMenu;
class QString;
class QWidget;

namespace onnxscope {

class Document;
struct Adaptation;

// Adds all that can be done to one input's feed: load, type, generate, adapt, view, clear. Dialogs open over `parent`.
void fillFeedMenu(QMenu& menu, Document& document, ValueId input, QWidget* parent);

// Feeds a file or a test_data_set folder, to `input` or else by name. An image opens a dialog first.
void feedFromFile(Document& document, const QString& path, ValueId input, QWidget* parent);
// Asks for the file first.
void feedFromChosenFile(Document& document, ValueId input, QWidget* parent);

// Replaces the input's feed with the adapted one.
void adaptFeed(Document& document, ValueId input, const Adaptation& adaptation);

}  // namespace onnxscope
