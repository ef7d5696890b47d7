#pragma once

#include <QWidget>

#include "core/model/schema.h"

class QFormLayout;
class QLineEdit;

namespace onnxscope {

// A field for each attribute that a node has or that its operator takes. An empty field leaves the attribute out.
class AttributeForm : public QWidget {
 public:
  // With no schema, attributes of any name can be added.
  AttributeForm(const OperatorSchema* schema, const std::vector<Attribute>& present);

  Result<std::vector<Attribute>> attributes() const;

 private:
  struct Row {
    Attribute original;  // Only a name and a kind, for one that the node lacks.
    QLineEdit* line = nullptr;
    QString initialText;
    bool present = false;
  };

  void addField(const Attribute& attribute, const FormalAttribute* formal, bool present);

  QFormLayout* form_;
  std::vector<Row> rows_;
  QLineEdit* extra_ = nullptr;
};

}  // namespace onnxscope
