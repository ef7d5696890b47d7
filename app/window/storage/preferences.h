#pragma once

#include <QStringList>

#include "app/style/theme.h"
#include "providers/api/config.h"

// What the window remembers whichever model is open. docs/window.md describes the files and their format versions.
namespace onnxscope::preferences {

ThemeChoice theme();
void setTheme(ThemeChoice choice);

ProviderConfig provider();
void setProvider(const ProviderConfig& config);

// Empty for the usual one.
QString python();
void setPython(const QString& path);

QByteArray layout(const QString& part);
void setLayout(const QString& part, const QByteArray& state);

// The newest first.
QStringList recentFiles();
// What is kept for a model goes when it drops off the list, except its unsaved edits.
void addRecentFile(const QString& path);
void forgetRecentFiles();

// A file of the model's own, in a folder that only the user can read.
QString modelFile(const QString& modelPath, const QString& extension);

}  // namespace onnxscope::preferences
