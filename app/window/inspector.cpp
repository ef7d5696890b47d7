#include "app/window/inspector.h"

#include <QScrollArea>
#include <QTabWidget>

#include "app/canvas/graph_view.h"
#include "app/canvas/model_summary.h"
#include "app/document/document.h"
#include "app/panels/details_page.h"
#include "app/style/controls.h"

namespace onnxscope {

QTabWidget* makeInspector(Document& document, GraphView& graphView) {
  auto* details = new DetailsPage(document, [&graphView](ValueId value) {
    const auto& observed = graphView.marks().observedShapes;
    return observed.contains(value) ? observed.at(value) : std::string();
  });
  QObject::connect(
      details, &DetailsPage::trailChanged, &graphView,
      [layer = graphView.addMarkLayer()](std::set<ValueId> trail) { layer.show({.trail = std::move(trail)}); });

  auto* summary = new ModelSummary;
  paintAsSurface(summary);
  summary->setContentsMargins(12, 12, 12, 12);
  auto* scroller = new QScrollArea;
  scroller->setAccessibleName("Summary of the model");
  scroller->setWidget(summary);
  scroller->setWidgetResizable(true);
  scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  QObject::connect(&document, &Document::modelChanged, summary,
                   [&document, summary] { summary->setModel(document.model(), document.symbolicShapes(), {}); });
  QObject::connect(&document, &Document::analysisChanged, summary, [&document, summary] {
    const AnalysisPtr analysis = document.analysis();
    summary->setModel(analysis->model, analysis->symbolic, analysis->concrete ? analysis->feedShapes.sizes : Sizes{});
  });

  auto* tabs = new QTabWidget;
  tabs->setAccessibleName("Inspector");
  tabs->addTab(details, "Selection");
  tabs->addTab(scroller, "Model");
  QObject::connect(&document, &Document::selectionChanged, tabs,
                   [&document, tabs] { tabs->setCurrentIndex(document.selection() == Selection{} ? 1 : 0); });
  return tabs;
}

}  // namespace onnxscope
