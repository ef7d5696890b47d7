
#include <QComboBox>
#include <QMenu>
#include <QStandardItemModel>
#include <QToolBar>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/window/features/features.h"
#include "app/window/provider_dialog.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "providers/api/known_providers.h"

namespace onnxscope {
namespace {

QStandardItem* itemOf(QComboBox* box, int row) { return static_cast<QStandardItemModel*>(box->model())->item(row); }

void addChoice(QComboBox* box, const std::string& text, const std::string& spec, const ProviderInfo& info) {
  box->addItem(qs(printable(text)), qs(spec));
  QStandardItem* item = itemOf(box, box->count() - 1);
  item->setEnabled(info.unavailable.empty());
  item->setToolTip(plainToolTip(qs(item->isEnabled() ? info.library : info.unavailable)));
}

void showProviders(QComboBox* box, const Document& document) {
  const ProviderConfig& config = document.providerConfig();
  box->clear();
  for (const ProviderInfo& info : document.providers().empty() ? knownProviders() : document.providers()) {
    // The version tells the user's own build from ours.
    const bool isOwn = info.provider == config.provider && !config.runtimeLibrary.empty();
    const std::string note = !info.unavailable.empty() ? " (unavailable)" : isOwn ? " " + info.traits.version : "";
    addChoice(box, info.traits.name + note, info.provider, info);
    for (const std::string& device : info.devices) {
      addChoice(box, info.traits.name + ": " + device, info.provider + ':' + device, info);
    }
  }
  const auto current = [&] { return box->findData(qs(config.spec()), Qt::UserRole, Qt::MatchFixedString); };
  if (current() < 0) addChoice(box, config.spec(), config.spec(), {});
  box->setCurrentIndex(current());
}

// The box's choices as a menu, too.
void addBox(Workbench& workbench, QComboBox* box, const QString& title) {
  box->setAccessibleName(QString(title).remove('&'));
  box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  box->setFocusPolicy(Qt::TabFocus);
  workbench.toolBar()->addWidget(box);
  QMenu* menu = workbench.menu(Workbench::Menu::Run)->addMenu(title);
  menu->setToolTipsVisible(true);
  QObject::connect(menu, &QMenu::aboutToShow, box, [menu, box] {
    menu->clear();
    for (int row = 0; row < box->count(); ++row) {
      QAction* action = menu->addAction(withoutMnemonics(box->itemText(row)), [box, row] { emit box->activated(row); });
      action->setCheckable(true);
      action->setChecked(row == box->currentIndex());
      action->setEnabled(box->isEnabled() && itemOf(box, row)->isEnabled());
      action->setToolTip(itemOf(box, row)->toolTip());
    }
  });
}

void addProviderBox(Workbench& workbench) {
  Document& document = workbench.document();
  auto* box = new QComboBox;
  box->setToolTip("The runtime that runs the model");
  addBox(workbench, box, "&Provider");
  const auto refresh = [box, &document] { showProviders(box, document); };
  QObject::connect(&document, &Document::providersListed, box, refresh);
  QObject::connect(&document, &Document::providerChanged, box, refresh);
  refresh();
  // One runtime's libraries and options mean nothing to another, so each keeps its own.
  QObject::connect(box, &QComboBox::activated, box,
                   [box, &document, settings = std::map<std::string, ProviderConfig>()](int row) mutable {
                     settings[document.providerConfig().provider] = document.providerConfig();
                     const std::string spec = box->itemData(row).toString().toStdString();
                     const auto config = withProviderSpec(settings[spec.substr(0, spec.find(':'))], spec);
                     if (config) document.setProviderConfig(*config);
                   });
}

void addOptimizationBox(Workbench& workbench) {
  Document& document = workbench.document();
  auto* box = new QComboBox;
  for (int level = 0; level <= static_cast<int>(Optimization::All); ++level) {
    box->addItem("Optimise: " + qs(optimizationName(static_cast<Optimization>(level))));
  }
  box->setToolTip("How much ONNX Runtime rewrites the graph before it runs it");
  addBox(workbench, box, "&Optimisation");
  const auto refresh = [box, &document] {
    box->setCurrentIndex(static_cast<int>(document.providerConfig().optimization));
    box->setEnabled(document.providerConfig().provider == "onnxruntime");
  };
  QObject::connect(&document, &Document::providerChanged, box, refresh);
  refresh();
  QObject::connect(box, &QComboBox::activated, box, [&document](int level) {
    ProviderConfig config = document.providerConfig();
    config.optimization = static_cast<Optimization>(level);
    document.setProviderConfig(std::move(config));
  });
}

// The badges serve profiles too, so only ours are taken away.
void followPlacement(Document& document, GraphView& view) {
  QObject::connect(&document, &Document::runChanged, &view,
                   [&document, &view, shown = std::map<NodeId, std::string>()]() mutable {
                     Marks marks = view.marks();
                     if (marks.badges == std::exchange(shown, {})) marks.badges.clear();
                     if (const DiagnosedRunPtr run = document.lastRun()) shown = run->result.placement;
                     if (!shown.empty()) marks.badges = shown;
                     view.setMarks(std::move(marks));
                   });
}

}  // namespace

void addProviderChoice(Workbench& workbench) {
  addProviderBox(workbench);
  addOptimizationBox(workbench);
  QMenu* menu = workbench.menu(Workbench::Menu::Run);
  QAction* settings = menu->addAction(icon("configure"), "Provi&der Settings…", [&workbench] {
    askForProviderSettings(workbench.document(), workbench.window());
  });
  settings->setObjectName("Provider Settings");
  menu->addSeparator();
  workbench.toolBar()->addAction(settings);
  settings->setPriority(QAction::LowPriority);
  followPlacement(workbench.document(), workbench.graphView());
}

}  // namespace onnxscope
