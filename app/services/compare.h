#pragma once

#include "app/services/by_module/finding.h"
#include "app/services/culprits.h"
#include "core/feeds/samples.h"
#include "core/tensor/difference.h"
#include "providers/worker/worker.h"

namespace onnxscope {

// Nodes and values are those of `model`, whose run is held against a reference.
struct CompareRequest {
  ModelPtr model;
  ProviderConfig config;
  FeedPlan feeds;

  ProviderConfig referenceConfig;
  ModelPtr referenceModel;         // Null for the same model.
  bool isEditOfReference = false;  // Renamed values then still find their counterparts.
  std::string savedOutputs;        // An .npz to hold it against, in place of a run.
  NamedData referenceFeeds;        // Given for the other model's own inputs. The rest get their counterparts' feeds.

  std::optional<double> tolerance;
  Samples samples;  // If there are any, all are run in place of the feeds.
  Quality quality;  // If it has a figure, it decides whether the sides agree, in place of the tolerance.
  // Someone will look through the nodes. Their values are then kept for `valuesOf`, and each is run again for its own
  // error even where the outputs agree.
  bool isBrowsed = true;
};

struct OutputDifference {
  ValueId value;
  Difference difference;
};

struct NodeDifference {
  NodeId node;
  ValueId value;                  // Its output that differs the most.
  Difference total;               // Each side on its own inputs.
  std::optional<Difference> own;  // Both sides on the reference's inputs; nothing if that was not tried.

  // "makes the error", "inherits the error" or "differs"; empty when it agrees.
  std::string_view verdict() const;
};

struct ValuePair {
  Datum reference;
  Datum actual;
};

struct Comparison {
  ModelPtr model;
  // What tells the sides apart: "ONNX Runtime" and "Eigen", or "the original" and "the edited model".
  std::string referenceName;
  std::string actualName;
  double tolerance = 0;
  double rounding = 0;  // The tolerance of the models' types, which is the default.

  Feeds feeds;  // The model's.
  // What else the user must know to trust the verdict: renamed and unshared inputs and outputs, adapted feeds.
  std::vector<std::string> notes;

  // Of the untouched whole runs, which decide whether the sides agree.
  std::optional<RunFailure> referenceFailure;  // Its node is the counterpart in `model`, if there is one.
  std::optional<RunFailure> actualFailure;
  std::vector<OutputDifference> outputs;
  std::vector<std::string> lostOutputs;   // The reference has them, and the model does not.
  std::vector<std::string> extraOutputs;  // The model has them, and there is nothing to compare them with.
  std::vector<std::string> borrowed;      // Nodes that eigen had ONNX Runtime compute, and so gave no opinion on.

  std::vector<NodeDifference> nodes;  // In the order in which they ran.
  NodeId first;                       // Where the sides part on the way to an output that differs, or where one fails.
  NodeId maker;                       // The first node on that way whose own error is past the tolerance.
  bool onlyWhenWhole = false;         // Run node by node, the sides give the same outputs.
  int64_t uncompared = 0;             // Nodes that lead to `first` and were not compared: one of them may be the cause.

  // If every node on that way agrees on the same inputs: those at which small differences become large, `first` first.
  std::vector<NodeId> magnifiers;
  // If the outputs differ from a file that also has arrays named by module.
  std::optional<ModuleFinding> modules;

  // With samples, all of the above is of the one that fails, or that differs the most.
  Samples samples;
  size_t sample = 0;
  int64_t differingSamples = 0;
  Quality quality;
  std::optional<ModelAccuracy> accuracy;  // Over all samples. Only with samples, a quality or culprits.
  // Set if one model is a float16 or quantised version of the other. That one is then `model`, whichever was asked for,
  // no nodes are compared, and `first` is the worst culprit.
  std::shared_ptr<const Culprits> culprits;

  // Thread-safe.
  std::function<Result<ValuePair>(ValueId, const Progress&)> valuesOf;

  // An output that is NaN throughout on both sides is no agreement.
  bool agrees() const;
  // It misses the quality that was asked for, or overflows in true float16.
  bool missesQuality() const;
  // A run fails, or an output that both have differs.
  bool runsDiffer() const;
  const NodeDifference* find(NodeId node) const;
  // One line, and then sentences that explain it.
  std::string headline() const;
  std::vector<std::string> explanation() const;
};

Result<Comparison> compareRuns(Worker& worker, const CompareRequest& request, const Progress& progress = {});

// `actual - reference`, for numeric tensors of one shape.
Result<Tensor> subtract(const ValuePair& pair);

}  // namespace onnxscope
