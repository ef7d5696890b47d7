#pragma once

#include "core/layout/modules/group.h"
#include "core/layout/modules/scopes.h"

namespace onnxscope::layout {

// An exporter computes what all layers share only once, and names it after the first. Where that is a mere reshaping of
// a table, it is moved to the table's scope, so that the first layer is like the others.
void moveSharedViews(const Model& model, const Units& units, Scopes& scopes);

// Groups the units of a graph by their scopes.
Group groupUnits(const Model& model, const Shapes& shapes, const Units& units, const Scopes& scopes, GraphId graph,
                 const Progress& progress);

}  // namespace onnxscope::layout
