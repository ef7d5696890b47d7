#pragma once

#include <set>
#include <span>

#include "app/panels/page_view.h"
#include "core/layout/structure.h"

namespace onnxscope {

class Document;
struct Diagnostic;
struct OperatorSchema;

// All that is known of what is selected: a node, a value, a module or several things.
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
  QString partPage();
  QString commandLinks();
  QString costSection(std::span<const NodeId> nodes);
  QString membersSection(const layout::Structure& structure, int module);
  QString selectedSection(const layout::Structure& structure);
  QString problems(const std::function<bool(const Diagnostic&)>& isHere);
  QString boundaryPorts(const QString& title, const std::vector<ValueId>& values);
  QString ports(const QString& title, const std::vector<ValueId>& values, const QStringList& roles);
  QString attributes(const Node& node, const OperatorSchema* schema);
  QString shapeRows(ValueId value);
  QString shapeWithLinks(ValueId value);
  QString trail(ValueId value);
  QString nodeLink(NodeId node);
  QString valueLink(ValueId value);
  QString moduleLink(const layout::Module& module);
  void chooseAxis(std::optional<Place> axis);

  Document& document_;
  ObservedShape observed_;
  std::optional<Place> axis_;
};

}  // namespace onnxscope
