#include "app/services/convert.h"

#include "app/cli/commands/commands.h"
#include "app/cli/feed_options.h"
#include "app/cli/inputs.h"
#include "app/cli/reports/json.h"
#include "app/cli/reports/proof.h"
#include "app/cli/terminal.h"
#include "app/services/reports/conversion_json.h"
#include "core/model/save.h"
#include "core/shapes/infer.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

void printConversion(const ConvertedModel& converted, const std::string& conclusion) {
  using terminal::print;
  using terminal::Style;
  using terminal::styled;
  for (const ConvertedModel::Step& step : converted.steps)
    print(styled(fmt::format("{:>7} {}", step.count, step.title)));
  printProof(converted.proof);
  if (const std::vector<FigureRow> rows = figureRows(converted); !rows.empty()) {
    print();
    print(styled(fmt::format("{:16}{:>11}{:>11}", "", "original", typeName(converted.to)), Style::Muted));
    for (const auto& [title, before, after, remark] : rows) {
      print(styled(fmt::format("{:16}{:>11}{:>11}", title, before, after)) +
            styled(remark.empty() ? "" : "   " + remark, Style::Muted));
    }
    print(styled(conversionBasis(converted), Style::Muted));
    print();
  }
  for (const std::string& caution : converted.cautions) print(styled(caution, Style::Warning));
  print(styled(conclusion));
}

}  // namespace

Verdict convertCommand(const Options& options) {
  const ModelPtr model = openModel(options.model, options);
  const ShapesPtr shapes = orThrow(inferShapes(*model, {}, terminal::progress()));
  ConvertRequest request{.model = model,
                         .to = elementTypeFromName(options.targetType).value_or(ElementType::Undefined),
                         .samples = orThrow(samplesOf(options, model, shapes)),
                         .quality = {.cosine = options.minCosine, .snrDb = options.minSnr},
                         .config = preferringBundled(options.provider())};
  if (request.samples.empty()) request.plan = orThrow(feedPlanOf(options, *model, *shapes));
  // The worker ends before the weights are written, and gives back its memory.
  const ConvertedModel converted = [&] {
    Worker worker;
    return orThrow(convertModel(worker, request, terminal::progress()));
  }();
  if (converted.model) orThrow(saveModel(*converted.model, options.output, terminal::progress()));
  const std::string conclusion =
      fmt::format("{}. Wrote {}.", conversionHeadline(converted), converted.model ? options.output : "nothing");
  const auto toJson = [&] {
    return withWritingOutcome(conversionJson(converted), options, conclusion, converted.model != nullptr);
  };
  reportResult(options, toJson, [&] { printConversion(converted, conclusion); });
  return converted.keepsQuality() ? Verdict::Clean : Verdict::FoundError;
}

}  // namespace onnxscope
