#include "app/cli/inputs.h"
#include "app/cli/reports/diagnostics.h"
#include "app/cli/reports/json.h"
#include "app/cli/terminal.h"
#include "app/services/reports/diagnostics_json.h"
#include "providers/worker/worker.h"

namespace onnxscope {

Verdict checkCommand(const Options& options) {
  Worker worker;
  const AnalysisPtr analysis = analysisOf(options, worker);
  const Model& model = *analysis->model;
  const Diagnostics& diagnostics = analysis->diagnostics;
  if (options.json) {
    printJson({{"diagnostics", diagnosticsJson(model, diagnostics)}});
  } else if (options.markdown) {
    terminal::print(markdownReport(model, diagnostics));
  } else {
    printDiagnostics(model, diagnostics);
    terminal::print(terminal::styled(fmt::format("Checked {}: {}", options.model, tallyText(diagnostics))));
  }
  return verdictOn(diagnostics);
}

}  // namespace onnxscope
