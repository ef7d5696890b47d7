#pragma once

#include <string>
#include <vector>

#include "core/model/ids.h"

class QMenu;
class QString;
class QWidget;

namespace onnxscope {

class Document;
struct Adaptation;

// Adds all that can be done to one input's feed: load, type, generate, adapt, view, clear. Dialogs open over `parent`.
void fillFeedMenu(QMenu& menu, Document& document, ValueId input, QWidget* parent);
// Adds what can be done to several feeds at once: generate and clear.
void fillFamilyMenu(QMenu& menu, Document& document, const std::vector<ValueId>& inputs);

void clearFeeds(Document& document, const std::vector<ValueId>& inputs);
// Feeds "true" or "0.5, 1, 2" in the input's own type and shape.
void feedFromText(Document& document, ValueId input, const std::string& text);
// Feeds a file or a test_data_set folder, to `input` or else by name. An image opens a dialog first.
void feedFromFile(Document& document, const QString& path, ValueId input, QWidget* parent);
// Asks for the file first.
void feedFromChosenFile(Document& document, ValueId input, QWidget* parent);

// Replaces the input's feed with the adapted one.
void adaptFeed(Document& document, ValueId input, const Adaptation& adaptation);

}  // namespace onnxscope
