#include "app/window/inspector.h"

#include <QTabWidget>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/panels/details_page.h"
#include "app/panels/model_page.h"

namespace onnxscope {

QTabWidget* makeInspector(Document& document, GraphView& graphView) {
  auto* details = new DetailsPage(document, [&graphView](ValueId value) {
    const auto& observed = graphView.marks().observedShapes;
    return observed.contains(value) ? observed.at(value) : std::string();
  });
  QObject::connect(
      details, &DetailsPage::trailChanged, &graphView,
      [layer = graphView.addMarkLayer()](std::set<ValueId> trail) { layer.show({.trail = std::move(trail)}); });

  auto* tabs = new QTabWidget;
  tabs->setAccessibleName("Inspector");
  tabs->addTab(details, "Selection");
  tabs->addTab(new ModelPage(document), "Model");
  QObject::connect(&document, &Document::selectionChanged, tabs,
                   [&document, tabs] { tabs->setCurrentIndex(document.selected().empty() ? 1 : 0); });
  return tabs;
}

}  // namespace onnxscope
