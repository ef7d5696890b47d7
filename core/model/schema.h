#pragma once

#include "core/model/model.h"

// What the onnx library knows of operators. Thread-safe.
namespace onnxscope {

struct FormalParameter {
  enum class Presence { Required, Optional, Variadic };

  std::string name;
  std::string doc;
  Presence presence = Presence::Required;
  std::string typeVariable;  // "T". Parameters that share one have the same type, unless they are not homogeneous.
  bool homogeneous = true;
  std::vector<ElementType> tensorTypes;  // The plain tensor types that it takes.
};

struct FormalAttribute {
  std::string name;
  std::string doc;
  AttributeKind kind = AttributeKind::Undefined;
  bool required = false;
  std::optional<Attribute> defaultValue;
};

struct OperatorSchema {
  std::string name;
  std::string domain;
  int sinceVersion = 0;
  bool deprecated = false;
  bool hasFunctionBody = false;
  std::string doc;  // Markdown.
  std::vector<FormalParameter> inputs;
  std::vector<FormalParameter> outputs;
  std::vector<FormalAttribute> attributes;

  // The parameter for a slot, a variadic one repeating; null past the end.
  const FormalParameter* input(size_t slot) const;
  const FormalParameter* output(size_t slot) const;
};

// Null for an operator that the library does not know at that opset. The pointer lasts as long as the program.
const OperatorSchema* findSchema(std::string_view domain, std::string_view opType, int64_t opset);
const OperatorSchema* findSchema(const Model& model, const Node& node);
std::vector<std::string> operatorNames(std::string_view domain, int64_t opset);
// The newest version of a domain of the standard; 0 for any other.
int64_t newestKnownOpset(std::string_view domain = {});
int64_t newestKnownIrVersion();
// The node's opset is newer than the library, so its schema may be out of date or missing.
bool isNewerThanKnown(const Model& model, const Node& node);
// The lowest IR version that can carry an opset of ai.onnx.
int64_t irVersionForOpset(int64_t opset);

}  // namespace onnxscope
