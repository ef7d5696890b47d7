#pragma once

#include <set>

#include "app/panels/page_view.h"
#include "core/shapes/value_shape.h"

namespace onnxscope {

class Document;
struct OperatorSchema;

// All that is known of the selected node or value.
class DetailsPage : public PageView {
  Q_OBJECT

 public:
  // The shape that stepping has seen of a value, or an empty text.
  using ObservedShape = std::function<std::string(ValueId)>;

  DetailsPage(Document& document, ObservedShape observed, QWidget* parent = nullptr);

 signals:
  // The values that the chosen axis passed through; none when no axis is chosen.
  void trailChanged(std::set<onnxscope::ValueId> trail);

 protected:
  QString write() override;

 private:
  QString nodePage(const Node& node);
  QString valuePage(const Value& value);
  QString problems(NodeId node, ValueId value);
  QString ports(const QString& title, const std::vector<ValueId>& values, const QStringList& roles);
  QString attributes(const Node& node, const OperatorSchema* schema);
  QString shapeRows(ValueId value);
  QString shapeWithLinks(ValueId value);
  QString trail(ValueId value);
  QString nodeLink(NodeId node);
  QString valueLink(ValueId value);
  void chooseAxis(std::optional<Place> axis);

  Document& document_;
  ObservedShape observed_;
  std::optional<Place> axis_;
};

}  // namespace onnxscope
