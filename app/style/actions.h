#pragma once

#include <QAction>

// An action is known by an id such as "file.export", which stays when its text is reworded or translated.
namespace onnxscope {

inline QAction* withId(const QString& id, QAction* action) {
  action->setObjectName(id);
  return action;
}

// Null if nothing within `owner` has that id.
inline QAction* findAction(const QObject& owner, const QString& id) { return owner.findChild<QAction*>(id); }

}  // namespace onnxscope
