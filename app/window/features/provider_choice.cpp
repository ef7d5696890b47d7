#include <QAbstractItemView>
#include <QComboBox>
#include <QDir>
#include <QEvent>
#include <QMenu>
#include <QStandardItemModel>
#include <QToolBar>

#include "app/canvas/graph_view.h"
#include "app/document/document.h"
#include "app/document/provider_list.h"
#include "app/services/partitions.h"
#include "app/style/actions.h"
#include "app/style/text.h"
#include "app/style/theme.h"
#include "app/widgets/file_prompt.h"
#include "app/window/features/features.h"
#include "app/window/provider_dialog.h"
#include "app/window/workbench.h"
#include "core/base/text.h"
#include "core/platform/python.h"
#include "providers/api/capabilities.h"
#include "providers/api/runtime_choice.h"

namespace onnxscope {
namespace {

QStandardItem* itemOf(QComboBox* box, int row) { return static_cast<QStandardItemModel*>(box->model())->item(row); }

void addChoice(QComboBox* box, const std::string& text, const std::string& spec, const ProviderInfo& info) {
  box->addItem(qs(printable(text)), qs(spec));
  QStandardItem* item = itemOf(box, box->count() - 1);
  item->setEnabled(info.unavailable.empty());
  item->setToolTip(plainToolTip(qs(item->isEnabled() ? info.library : info.unavailable)));
}

// It has the providers listed once the user reaches for it.
class ProviderBox : public QComboBox {
 public:
  explicit ProviderBox(Document& document) : document_(document) {
    setToolTip("The runtime that runs the model");
    connect(&document.providerList(), &ProviderList::changed, this, &ProviderBox::refresh);
    connect(&document, &Document::providerChanged, this, &ProviderBox::refresh);
    connect(this, &QComboBox::activated, this, &ProviderBox::choose);
    refresh();
  }

  void requestList() { document_.providerList().request(document_.providerConfig()); }

 protected:
  bool event(QEvent* event) override {
    if (event->type() == QEvent::Enter || event->type() == QEvent::KeyPress) requestList();
    return QComboBox::event(event);
  }

 private:
  void refresh();
  void choose(int row);

  Document& document_;
  // One runtime's libraries and options mean nothing to another, so each keeps its own.
  std::map<std::string, ProviderConfig> settings_;
};

void ProviderBox::choose(int row) {
  const std::string spec = itemData(row).toString().toStdString();
  const auto config = withProviderSpec(settings_[spec.substr(0, spec.find(':'))], spec);
  if (config) document_.setProviderConfig(*config);
}

void ProviderBox::refresh() {
  const ProviderConfig& config = document_.providerConfig();
  settings_[config.provider] = config;
  const bool namesLibrary = !config.runtimeLibrary.empty() || !config.providerLibrary.empty();
  const bool mayBeOwn = namesLibrary || !namedPython().empty();
  if (namesLibrary || namesExecutionProvider(config)) requestList();
  clear();
  std::string spec = config.spec();
  for (const ProviderInfo& info : document_.providerList().entries()) {
    // The version tells the user's own build from ours.
    const bool isOwn = info.provider == config.provider && mayBeOwn && !info.traits.version.empty();
    std::string note = !info.unavailable.empty() ? " (unavailable)" : isOwn ? " " + info.traits.version : "";
    if (info.onlyBuilds) note += " (builds only)";
    addChoice(this, info.traits.name + note, info.provider, info);
    if (info.provider == config.provider && config.device == pluginDevice && !info.devices.empty())
      spec = info.provider + ':' + info.devices.front();
    for (const std::string& device : info.devices) {
      addChoice(this, info.traits.name + ": " + device, info.provider + ':' + device, info);
    }
    for (const auto& [device, reason] : info.missingDevices) {
      addChoice(this, fmt::format("{}: {} (unavailable)", info.traits.name, device), info.provider + ':' + device,
                {.unavailable = reason});
    }
  }
  const auto current = [&] { return findData(qs(spec), Qt::UserRole, Qt::MatchFixedString); };
  if (current() < 0) addChoice(this, spec, spec, {});
  setCurrentIndex(current());
  // The names of what is unavailable are long, and only the list needs room for them.
  constexpr int margins = 48;
  setMaximumWidth(std::max(fontMetrics().horizontalAdvance(currentText()) + margins, 4 * margins));
  view()->setMinimumWidth(view()->sizeHintForColumn(0) + margins / 2);
  // An open list keeps the height that it had.
  if (view()->isVisible()) showPopup();
}

// The box's choices as a menu, too, which ends with `more`.
QMenu* addBox(Workbench& workbench, QComboBox* box, const QString& title, const QList<QAction*>& more = {}) {
  box->setAccessibleName(QString(title).remove('&'));
  box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  box->setFocusPolicy(Qt::TabFocus);
  workbench.toolBar()->addWidget(box);
  QMenu* menu = workbench.menu(Workbench::Menu::Run)->addMenu(title);
  menu->setToolTipsVisible(true);
  const auto fill = [menu, box, more] {
    menu->clear();
    for (int row = 0; row < box->count(); ++row) {
      QAction* action = menu->addAction(withoutMnemonics(box->itemText(row)), [box, row] { emit box->activated(row); });
      action->setCheckable(true);
      action->setChecked(row == box->currentIndex());
      action->setEnabled(box->isEnabled() && itemOf(box, row)->isEnabled());
      action->setToolTip(itemOf(box, row)->toolTip());
    }
    menu->addSeparator();
    menu->addActions(more);
  };
  QObject::connect(menu, &QMenu::aboutToShow, box, fill);
  QObject::connect(&workbench.document().providerList(), &ProviderList::changed, box, fill);
  return menu;
}

void chooseScript(Workbench& workbench) {
  askForFile(workbench.window(), "Run on a Script That You Trust", "Python scripts (*.py)", QDir::currentPath(),
             [&document = workbench.document()](const QString& path) {
               const Result<ProviderConfig> config = withProviderSpec({}, path.toStdString());
               if (!config) return emit document.failed(qs(printable(config.error().message)));
               document.setProviderConfig(*config);
             });
}

void addProviderBox(Workbench& workbench) {
  auto* box = new ProviderBox(workbench.document());
  QAction* script = withId("run.provider-script", new QAction("Your Own &Script…", box));
  QObject::connect(script, &QAction::triggered, box, [&workbench] { chooseScript(workbench); });
  QObject::connect(addBox(workbench, box, "&Provider", {script}), &QMenu::aboutToShow, box, &ProviderBox::requestList);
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
    box->setEnabled(capabilitiesOf(document.providerConfig()).hasOptimizer);
  };
  QObject::connect(&document, &Document::providerChanged, box, refresh);
  refresh();
  QObject::connect(box, &QComboBox::activated, box, [&document](int level) {
    ProviderConfig config = document.providerConfig();
    config.optimization = static_cast<Optimization>(level);
    document.setProviderConfig(std::move(config));
  });
}

void followPlacement(Document& document, GraphView& view) {
  QObject::connect(&document, &Document::runChanged, &view, [&document, layer = view.addMarkLayer()] {
    const DiagnosedRunPtr run = document.lastRun();
    if (!run) return layer.show({});
    if (!namesExecutionProvider(run->config)) return layer.show({.badges = run->result.placement});
    Partitions partitions = partitionsOf(*run->analysis, run->config, run->result);
    layer.show({.regions = std::move(partitions.regions), .regionsOwner = partitions.provider});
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
  withId("run.provider-settings", settings);
  menu->addSeparator();
  workbench.toolBar()->addAction(settings);
  settings->setPriority(QAction::LowPriority);
  followPlacement(workbench.document(), workbench.graphView());
}

void addPythonChoice(Workbench& workbench) {
  QMenu* menu = workbench.menu(Workbench::Menu::Tools);
  menu->addSeparator();
  withId("tools.python",
         menu->addAction("Pyt&hon…", [&workbench] { askForPython(workbench.document(), workbench.window()); }));
}

}  // namespace onnxscope
