#pragma once

#include <QStringList>

#include "core/model/ids.h"
#include "core/tensor/datum.h"

namespace onnxscope {

class Document;
struct ProviderConfig;

// Shows a model that is in no file yet, such as a reduced one, in a process of its own with the document's provider.
void openInNewWindow(Document& document, const QString& fileName, ModelPtr model, NamedData feeds);
// How the path starts of a model that was saved only for such a window, and is deleted when that closes.
QString temporaryModelPrefix();
inline bool isTemporaryModel(const QString& path) { return path.startsWith(temporaryModelPrefix()); }
// The options of the command line that choose this provider.
QStringList providerArguments(const ProviderConfig& config);

}  // namespace onnxscope
