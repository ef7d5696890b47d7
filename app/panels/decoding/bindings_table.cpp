#include "app/panels/decoding/bindings_table.h"

#include <QComboBox>
#include <QHeaderView>
#include <QStyledItemDelegate>

#include "app/style/text.h"
#include "core/base/text.h"
#include "core/feeds/decoding/bindings.h"
#include "core/model/model.h"

namespace onnxscope {

class BindingsTable::Delegate : public QStyledItemDelegate {
 public:
  explicit Delegate(BindingsTable& table) : QStyledItemDelegate(&table), table_(table) {}

  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem&, const QModelIndex& index) const override {
    if (index.column() == 0) return nullptr;
    const Model& model = *table_.model_;
    const ValueId input = table_.inputs_.at(index.row());
    std::vector<std::string> choices;
    std::string current = table_.loop_.logits;
    if (input) {
      choices = decoding::bindingChoices(model, input, table_.encoder_.get());
      current = decoding::bindingText(table_.loop_.inputs.at(model.value(input).name));
    } else {
      for (const ValueId output : model.mainGraph().outputs) choices.push_back(model.value(output).name);
    }
    auto* box = new QComboBox(parent);
    box->setAccessibleName("Binding");
    box->setMaxVisibleItems(16);
    for (const std::string& choice : choices) box->addItem(qs(printable(choice)));
    box->setCurrentText(qs(printable(current)));
    const std::string name = input ? model.value(input).name : "";
    connect(box, &QComboBox::activated, &table_, [this, choices, name](int chosen) {
      if (name.empty()) {
        table_.corrected_(choices.at(chosen), "logits");
      } else {
        table_.corrected_(name, choices.at(chosen));
      }
    });
    return box;
  }

  // The table is filled again from the corrected loop.
  void setEditorData(QWidget*, const QModelIndex&) const override {}
  void setModelData(QWidget*, QAbstractItemModel*, const QModelIndex&) const override {}

 private:
  BindingsTable& table_;
};

BindingsTable::BindingsTable(Corrected corrected) : corrected_(std::move(corrected)) {
  setAccessibleName("Bindings");
  setHeaderLabels({"Input", "What it gets at each step (click to correct)"});
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setTextElideMode(Qt::ElideMiddle);
  setItemDelegate(new Delegate(*this));
  setEditTriggers(EditKeyPressed);
  header()->resizeSection(0, 190);
  setFixedHeight(165);
  for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated})
    connect(this, signal, this, [this](QTreeWidgetItem* item) { editItem(item, 1); });
}

void BindingsTable::setLoop(ModelPtr model, ModelPtr encoder, const decoding::Loop& loop) {
  if (model == model_ && loop == loop_) return;
  model_ = std::move(model);
  encoder_ = std::move(encoder);
  loop_ = loop;
  // The order stays while rows are corrected. The caches, which are many, come last.
  if (inputs_.empty()) {
    inputs_.assign(model_->feedInputs().begin(), model_->feedInputs().end());
    const auto caches = std::ranges::stable_partition(
        inputs_, [&](ValueId id) { return !loop.inputs.at(model_->value(id).name).isCache(); });
    inputs_.insert(caches.begin(), ValueId{});
    for (size_t row = 0; row < inputs_.size(); ++row) {
      auto* item = new QTreeWidgetItem(this);
      item->setFlags(item->flags() | Qt::ItemIsEditable);
    }
  }
  for (int row = 0; row < std::ssize(inputs_); ++row) {
    const std::string name = inputs_[row] ? model_->value(inputs_[row]).name : "";
    const std::string logits = loop.logits.empty() ? "not found" : "the likeliest in " + loop.logits;
    QTreeWidgetItem* item = topLevelItem(row);
    item->setText(0, inputs_[row] ? qs(printable(name)) : "(the next token)");
    item->setText(1, qs(printable(inputs_[row] ? decoding::bindingSentence(loop, loop.inputs.at(name)) : logits)));
    item->setHidden(!inputs_[row] && !loop.has(decoding::Role::Tokens));
    QFont look = font();
    if (inputs_[row] && loop.inputs.at(name).isUnknown) look.setWeight(QFont::DemiBold);
    for (const int column : {0, 1}) {
      item->setFont(column, look);
      item->setToolTip(column, plainToolTip(item->text(column)));
    }
    closePersistentEditor(item, 1);
  }
}

}  // namespace onnxscope
