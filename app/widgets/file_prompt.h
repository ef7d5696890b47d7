#pragma once

#include <QString>

#include <functional>

#include "core/base/result.h"

class QWidget;

// File dialogs that return at once, and call `chosen` unless they are cancelled.
namespace onnxscope {

using FileChosen = std::function<void(const QString& path)>;

void askForFile(QWidget* parent, const QString& title, const QString& filters, const QString& folder,
                FileChosen chosen);
void askForFolder(QWidget* parent, const QString& title, const QString& folder, FileChosen chosen);

// Which of the files that the window reads a save is meant to replace, if the user says so.
enum class MayReplace { Nothing, Feeds, Model };
using SaveGuard = std::function<Result<>(const QString& path, MayReplace)>;

// It holds for the window's dialogs too.
void setSaveGuard(QWidget* window, SaveGuard guard);
Result<> checkMaySave(const QWidget* from, const QString& path, MayReplace mayReplace);

// A name that is typed without a suffix gets that of `suggestion`. One that the window's guard refuses is not chosen.
void askWhereToSave(QWidget* parent, const QString& title, const QString& filters, const QString& suggestion,
                    FileChosen chosen, MayReplace mayReplace = MayReplace::Nothing);

}  // namespace onnxscope
