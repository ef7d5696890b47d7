#include "app/panels/investigation/reduce_panel.h"

#include "app/panels/investigation/finding_page.h"
#include "app/services/reduce.h"
#include "app/style/text.h"
#include "core/base/text.h"
#include "core/diagnose/runtime_gist.h"
#include "core/model/model.h"

namespace onnxscope {
namespace {

constexpr size_t mostNodesListed = 40;

// The user's own nodes that are left.
std::vector<NodeId> survivors(const Model& original, const Reduction& reduction) {
  std::vector<NodeId> nodes;
  for (const NodeId id : reduction.model->mainGraph().nodes)
    if (const NodeId own = original.findNode(reduction.model->node(id).name)) nodes.push_back(own);
  return nodes;
}

class ReductionPage : public FindingPage {
 public:
  ReductionPage(Document& document, Reduction reduction, std::function<void()> randomise)
      : FindingPage(document, "Reduced model"),
        original_(document.model()),
        reduction_(std::move(reduction)),
        randomise_(std::move(randomise)) {
    refresh();
  }

 protected:
  QString write() override {
    const std::string script = reduction_.python("reduced.onnx", "reduced.npz");
    QString page = headline("ok", reduction_.headline());
    page += linkRow({saveLink("Save with its feeds and script…", "-reduced", saver()),
                     openLink("Open in a new window", "-reduced", reduction_.model, reduction_.feeds)});
    page += "<p>" + html(printable(reduction_.privacyText()));
    if (!reduction_.triedRandomWeights && !reduction_.kept.empty())
      page += " " + link("Use random numbers", randomise_);
    page += "</p><table style='margin-top: 6px'>";
    const auto row = [&](const char* title, const QString& content) {
      page += "<tr><td class='muted'>" + QString(title) + "</td><td>" + content + "</td></tr>";
    };
    row("Nodes", nodeLinks());
    row("Fault", html(printable(runtimeGist(reduction_.symptom.message))));
    row("Python", "<pre>" + html(script).trimmed() + "</pre>" + copyLink("Copy", script));
    return page + "</table>";
  }

 private:
  QString nodeLinks() {
    const std::vector<NodeId> nodes = survivors(*original_, reduction_);
    QStringList links;
    for (const NodeId id : std::span(nodes).first(std::min(nodes.size(), mostNodesListed)))
      links << nodeLink(html(printable(original_->displayName(id))), id);
    return links.join(", ") + (nodes.size() > mostNodesListed ? ", …" : "");
  }

  Saver saver() const {
    return [reduction = reduction_, original = original_, plan = subject().feedPlan()](const std::string& path,
                                                                                       const Progress& progress) {
      const ReductionFiles files(path);
      return files.checkSpare(*original, plan).and_then([&] { return files.write(reduction, progress); });
    };
  }

  ModelPtr original_;
  Reduction reduction_;
  std::function<void()> randomise_;
};

}  // namespace

ReducePanel::ReducePanel(Document& document)
    : JobPanel(document, "Reducing",
               "Cut a failing model down to a few nodes that fail the same way, for a bug report.", "Reduce the model",
               [this] { reduce(false); }) {}

void ReducePanel::reduce(bool randomWeights) {
  start([=, this, config = document().providerConfig()](const auto& worker, const Analysis& analysis,
                                                        const NamedData& feeds, const Progress& progress) {
    return reduceModel(*worker, {analysis.model, config, feeds, randomWeights}, progress)
        .map([this](const Reduction& reduction) {
          return Presentation([this, reduction] {
            Marks marks;
            for (const NodeId id : survivors(*document().model(), reduction)) {
              marks.heat[id] = 0.5;
              marks.badges[id] = "kept";
            }
            setMarks(std::move(marks));
            return new ReductionPage(document(), reduction, [this] { reduce(true); });
          });
        });
  });
}

}  // namespace onnxscope
