#pragma once

#include <functional>

#include "core/rewrite/node_builder.h"
#include "core/rewrite/pattern.h"

namespace onnxscope::rewrite {

// A place where a rule's pattern matches. Nodes that are added through it descend from all the matched ones.
class Site : public NodeBuilder {
 public:
  Site(Rewriter& rewriter, const Node& root, Match match);

  Rewriter& rewriter;
  const Node& root;

  ValueId operator[](const Pattern& part) const { return match_[part]; }
  const Node& node(const Pattern& part) const { return *rewriter.producer(match_[part]); }
  // Of a part that is anyNumber().
  double number(const Pattern& part) const { return rewriter.constant(match_[part])->read()->number(0); }
  ElementType type(const Pattern& part) const { return rewriter.shape(match_[part]).element; }

  // A copy of a matched node with other inputs, which keeps its name. Not for rules that allow other readers.
  ValueId addInPlaceOf(const Node& matched, std::vector<ValueId> inputs);

 private:
  Match match_;
};

// The value that takes the place of the root's first output, or why the rule does not apply. A rule that has rewired
// the graph itself gives `rewired`.
using Replacement = tl::expected<ValueId, std::string_view>;
inline constexpr ValueId rewired{};

// The reason is a string literal.
inline tl::unexpected<std::string_view> refusal(std::string_view reason) { return tl::unexpected(reason); }

struct Rule {
  std::string_view title;  // What it does, for a list of changes: "Fuse GELU". Rules may share one.
  Pattern pattern;
  std::function<Replacement(Site&)> rewrite;
  int64_t leastOpset = 0;
  // By default a rule applies only where all the matched nodes then go. Set this if it pays even where some stay.
  bool allowsOtherReaders = false;
};

}  // namespace onnxscope::rewrite
