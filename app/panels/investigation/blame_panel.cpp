#include "app/panels/investigation/blame_panel.h"

#include "app/panels/investigation/finding_page.h"
#include "app/services/blame.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/model/save.h"

namespace onnxscope {
namespace {

class BlamePage : public FindingPage {
 public:
  BlamePage(Document& document, Blame blame) : FindingPage(document, "Blame"), blame_(std::move(blame)) { refresh(); }

 protected:
  QString write() override {
    QString page = headline(blame_.outcome == Blame::Outcome::NoChange ? "ok" : "error", blame_.headline());
    page += linkRow(actions());
    for (const std::string& line : blame_.explanation()) page += paragraph(line);
    if (!blame_.found()) return page;
    page += "<p class='section'>To turn it off</p><table>";
    for (const auto& [where, setting] : blame_.settings())
      page += "<tr><td class='muted'>" + html(where) + "</td><td class='code'>" + html(printable(setting)) +
              "</td><td>" + copyLink("Copy", setting) + "</td></tr>";
    return page + "</table>";
  }

 private:
  QStringList actions() {
    QStringList links;
    if (blame_.found())
      links << link("Turn it off and run", [document = &subject(), cured = blame_.cured] {
        document->setProviderConfig(cured);
        document->run();
      });
    if (blame_.node) links << nodeLink("Go to the failing node", blame_.node);
    if (const ModelPtr optimized = blame_.optimizedModel) {
      links << openLink("Open the optimised graph", "-optimised", optimized);
      links << saveLink("Save the optimised graph…", "-optimised",
                        [optimized](const std::string& path, const Progress& progress) {
                          return saveModel(*optimized, path, progress);
                        });
    }
    return links;
  }

  Blame blame_;
};

}  // namespace

BlamePanel::BlamePanel(Document& document)
    : JobPanel(document, "Blaming the optimiser",
               "If the model fails or changes its results only with optimisation on, this finds the pass of ONNX "
               "Runtime that does it.",
               "Blame the optimiser", [this] { blame(); }) {}

void BlamePanel::blame() {
  start([this, config = document().providerConfig()](const auto& worker, const Analysis& analysis,
                                                     const NamedData& feeds, const Progress& progress) {
    return blameOptimizer(*worker, {analysis.model, config, feeds}, progress).map([this](const Blame& found) {
      return Presentation([this, found] { return new BlamePage(document(), found); });
    });
  });
}

}  // namespace onnxscope
