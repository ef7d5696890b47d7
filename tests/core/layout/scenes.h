#pragma once

#include <QStringList>

#include "core/layout/scene.h"

namespace onnxscope::layout {

inline const ViewState flat{.opening = ViewState::Opening::All};
inline const ViewState collapsed{.opening = ViewState::Opening::None};

StructurePtr structureOf(const ModelPtr& model);
ScenePtr sceneOf(const ModelPtr& model, const ViewState& state = {}, const ScenePtr& previous = nullptr);
// The titles of the boxes of one kind, sorted.
QStringList titlesOf(const Scene& scene, BoxKind kind);
// These two throw if there is none.
int boxNamed(const Scene& scene, std::string_view node);
int boxTitled(const Scene& scene, std::string_view title);

// The first rule of a tidy picture that the scene breaks; empty if it breaks none.
QString brokenRule(const Scene& scene);

}  // namespace onnxscope::layout
