#include "app/cli/reports/cost.h"

#include <algorithm>

#include "app/cli/reports/long_lists.h"
#include "app/cli/terminal.h"
#include "app/services/modules.h"
#include "core/base/text.h"
#include "core/cost/formulas.h"
#include "core/cost/wording.h"
#include "core/ops/boundary.h"

namespace onnxscope {
namespace {

using terminal::print;
using terminal::Style;
using terminal::styled;

void printFigure(std::string_view title, std::string_view figure, std::string_view remark = {}) {
  print(fmt::format("{:<14} {}{}", title, styled(figure, Style::Bold), styled(remark)));
}

void printFormula(const Formula& formula, const layout::ShortNames& names, std::string_view unit = {}) {
  print(fmt::format("{:<14} = {}{}", "", styled(formula.text(names)), unit));
}

void printModelFigures(const ModelCost& cost, bool withFormulas) {
  const Model& model = *cost.model;
  printFigure("Parameters", parametersText(cost.total));
  printFigure("Multiply-adds", multiplyAddsText(cost.total));
  if (withFormulas) printFormula(multiplyAddsFormula(cost), cost.names);
  printFigure("Activations", activationsText(cost.total), " written in all");
  printFigure("Peak memory", peakMemoryText(cost),
              cost.peak.node ? " at " + model.displayName(cost.peak.node) + ", without the weights" : "");
  if (withFormulas) printFormula(peakMemoryFormula(cost), cost.names, " bytes at that node");
  if (cost.cache.axes.empty()) return;
  printFigure("Cache", bytesText(cost.cache.bytesPerToken),
              " more for each token, in " + counted(std::ssize(cost.cache.axes), "tensor"));
  if (withFormulas) printFormula(cacheGrowthFormula(cost), cost.names, " bytes");
}

void printModulePorts(const ModelCost& cost, std::string_view title, const std::vector<ValueId>& values) {
  print("\n" + styled(title, Style::Bold));
  for (const ValueId id : values)
    print("  " + styled(cost.model->value(id).name) + "  " +
          styled(std::string(typeName(cost.symbolic->of(id).element)) + " " + cost.names.text(cost.symbolic->of(id))));
}

// The dearest first: by multiply-adds, then by parameters, then by memory.
void printCostRows(std::string_view title, std::vector<CostRow> rows, size_t most) {
  if (rows.empty()) return;
  std::ranges::stable_sort(rows, std::greater(), [](const CostRow& row) {
    return std::tuple(row.cost.multiplyAdds, row.cost.parameters, row.cost.activationBytes);
  });
  print("\n" +
        styled(fmt::format("{:>12} {:>14} {:>12}  {}", measures[0].title, measures[1].title, measures[2].title, title),
               Style::Bold));
  for (const CostRow& row : firstOf(rows, most)) {
    print(fmt::format("{:>12} {:>14} {:>12}  {}  {}", parametersText(row.cost), multiplyAddsText(row.cost),
                      activationsText(row.cost), styled(row.name), styled(row.detail, Style::Muted)));
  }
  if (rows.size() > most) print(styled(fmt::format("{:<42}and {} more", "", rows.size() - most), Style::Muted));
}

}  // namespace

void printCost(const ModelCost& cost, const layout::Structure& structure, int module, bool withFormulas) {
  const CostTable table = costTableOf(cost, structure, module);
  if (const std::string sizes = currentSizesText(cost, false); !sizes.empty())
    print(styled("With " + sizes, Style::Muted));
  if (module < 0) {
    printModelFigures(cost, withFormulas);
    for (const std::string& entry : withFormulas ? formulaLegend(cost) : std::vector<std::string>())
      print(styled(fmt::format("{:<14} where {}", "", entry), Style::Muted));
  } else {
    printFigure("Module", modulePath(structure, module));
    for (const Measure& measure : measures) printFigure(measure.title, measure.text(table.total));
    const ops::Boundary boundary = ops::boundaryOf(*cost.model, nodesOfModule(structure, module));
    printModulePorts(cost, "Inputs", boundary.inputs);
    printModulePorts(cost, "Outputs", boundary.outputs);
  }
  for (const std::string& caveat : caveatsOf(cost)) print(styled(caveat, Style::Muted));
  printCostRows("Module", table.families, 15);
  printCostRows("Operator", table.operators, 8);
  printCostRows("Node", table.nodes, 8);
}

}  // namespace onnxscope
