#include <QMenu>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/panels/callout.h"
#include "app/panels/diagnostic_look.h"
#include "app/panels/problems_panel.h"
#include "app/window/features/features.h"
#include "app/window/paste_error.h"
#include "app/window/workbench.h"

namespace onnxscope {
namespace {

const Diagnostic* focusedIn(const Document& document) {
  return document.focusedDiagnostic() < 0 ? nullptr : &document.diagnostics().at(document.focusedDiagnostic());
}

// Every problem is marked at its place, and the focused one with its causes too.
Marks problemMarks(const Document& document) {
  Marks marks;
  for (const Diagnostic& diagnostic : document.diagnostics()) {
    const bool isError = diagnostic.severity == Severity::Error;
    if (diagnostic.node && diagnostic.severity != Severity::Note) {
      auto& marked = isError ? marks.failed : marks.warned;
      marked.insert(diagnostic.node);
      marked.insert(diagnostic.alike.begin(), diagnostic.alike.end());
    } else if (diagnostic.value && isError) {
      marks.failedValues.insert(diagnostic.value);
    }
  }
  const Diagnostic* focused = focusedIn(document);
  if (focused == nullptr) return marks;
  marks.path.insert(focused->path.begin(), focused->path.end());
  for (const Cause& cause : focused->causes) {
    if (cause.node) marks.causes.insert(cause.node);
    marks.causeValues.insert(cause.values.begin(), cause.values.end());
  }
  return marks;
}

void showCallout(Document& document, GraphView& view) {
  const Diagnostic* focused = focusedIn(document);
  if (focused == nullptr) return view.setCallout(nullptr, {});
  view.setCallout(new Callout(document, *focused), {focused->node, focused->node ? ValueId{} : focused->value});
}

void addProblemActions(Workbench& workbench) {
  Document& document = workbench.document();
  const auto hasProblems = [&document] { return !document.diagnostics().empty(); };
  const auto move = [&document](int step) {
    const int count = static_cast<int>(document.diagnostics().size());
    const int from = document.focusedDiagnostic() < 0 && step < 0 ? 0 : document.focusedDiagnostic();
    document.focusDiagnostic((from + step + count) % count);
  };
  QMenu* go = workbench.menu(Workbench::Menu::Go);
  go->addSeparator();
  workbench.addAction("go.next-problem", go, "&Next Problem", Qt::Key_F8, [move] { move(1); }, hasProblems);
  workbench.addAction(
      "go.previous-problem", go, "Pre&vious Problem", Qt::SHIFT | Qt::Key_F8, [move] { move(-1); }, hasProblems);

  QMenu* tools = workbench.menu(Workbench::Menu::Tools);
  workbench.addAction(
      "tools.apply-fix", tools, "Apply &Fix", QKeySequence("Ctrl+."),
      [&document] { document.apply(focusedIn(document)->fixes.front().edit, Document::EditOrigin::Repair); },
      [&document] { return focusedIn(document) != nullptr && !focusedIn(document)->fixes.empty(); });
  workbench.addAction("tools.explain-error", tools, "Explain an &Error…", QKeySequence("Ctrl+Shift+V"),
                      [&workbench] { askForPastedError(workbench.document(), workbench.window()); });
  workbench.addAction(
      "tools.copy-report", tools, "Cop&y Report", QKeySequence("Ctrl+Shift+C"),
      [&document] { copyReport(document, document.diagnostics()); }, hasProblems);
  tools->addSeparator();
}

}  // namespace

void addProblems(Workbench& workbench) {
  Document& document = workbench.document();
  GraphView& view = workbench.graphView();
  auto* panel = new ProblemsPanel(document);
  workbench.addPanel(panel, "Problems");
  addProblemActions(workbench);
  QObject::connect(&document, &Document::diagnosticsChanged, panel, [&document, panel] {
    const size_t count = document.diagnostics().size();
    panel->setWindowTitle(count == 0 ? "Problems" : QString("Problems (%1)").arg(count));
  });
  QObject::connect(&document, &Document::focusChanged, &view, [&document, &view, layer = view.addMarkLayer()] {
    layer.show(problemMarks(document));
    showCallout(document, view);
  });
  QObject::connect(&document, &Document::runChanged, panel, [&workbench, &document, panel] {
    const DiagnosedRunPtr run = document.lastRun();
    if (run && (run->result.isOnlyBuilt || hasError(document.diagnostics()))) workbench.showPanel(panel);
  });
  QObject::connect(&document, &Document::runChecked, panel, [&workbench, &document, panel] {
    const auto& check = document.lastRun()->optimizerCheck;
    if (check && check->outcome == OptimizerCheck::Outcome::Fault) workbench.showPanel(panel);
  });
  // Clicking a marked node brings its explanation back.
  QObject::connect(&view, &GraphView::selectionChanged, panel, [&document](Selection selection) {
    const auto isHere = [&](const Diagnostic& diagnostic) {
      return diagnostic.severity != Severity::Note &&
             (diagnostic.node
                  ? diagnostic.node == selection.node || std::ranges::count(diagnostic.alike, selection.node) > 0
                  : diagnostic.value && diagnostic.value == selection.value);
    };
    const Diagnostics& all = document.diagnostics();
    const auto found = std::find_if(all.begin(), all.end(), isHere);
    if (found != all.end() && &*found != focusedIn(document))
      document.focusDiagnostic(static_cast<int>(found - all.begin()));
  });
}

}  // namespace onnxscope
