#include "core/rewrite/rule.h"

namespace onnxscope::rewrite {

Site::Site(Rewriter& graph, const Node& rootNode, Match match)
    : NodeBuilder(graph, rootNode), rewriter(graph), root(rootNode), match_(std::move(match)) {
  addOrigins(match_.nodes);
}

ValueId Site::addInPlaceOf(const Node& matched, std::vector<ValueId> inputs) {
  const ValueId output = add(matched.opType, std::move(inputs), matched.attributes);
  // The matched node goes with the root, since nothing else reads it.
  Node& added = rewriter.editor().node(rewriter.producer(output)->id);
  added.name = matched.name;
  added.metadata = matched.metadata;
  added.doc = matched.doc;
  rewriter.editor().noteSuccessor(matched.id, added.id);
  return output;
}

}  // namespace onnxscope::rewrite
