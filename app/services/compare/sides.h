#pragma once

#include "app/services/common/accuracy_meter.h"
#include "app/services/common/saved_outputs.h"
#include "app/services/compare.h"
#include "app/services/compare/ports.h"

namespace onnxscope {

// The two runs of a comparison. Unless said otherwise, ids are those of the request's model. Functions throw.
struct Sides {
  Sides(CompareRequest wanted, const Progress& progress);

  const Model& model() const { return *request.model; }
  const Model& referenceModel() const { return *request.referenceModel; }
  bool isSaved() const { return !request.savedOutputs.empty(); }
  bool hasTwoModels() const { return request.referenceModel != request.model; }
  // The value of the reference that it is compared with, if any.
  ValueId counterpart(ValueId id) const { return id ? counterparts_[id.index] : id; }
  bool hasSavedInnerValues() const;

  // Nothing for a value that a side does not have.
  std::optional<Datum> steppedReference(ValueId id, const Progress& progress) const;
  std::optional<Datum> steppedActual(ValueId id, const Progress& progress) const;
  Difference differenceAt(ValueId id, const ValuePair& pair) const;
  // Of values that were stepped through. Nothing for one that a side does not have.
  std::vector<std::optional<Difference>> steppedDifferences(std::span<const ValueId> ids,
                                                            const Progress& progress) const;
  // The outputs of two whole runs, paired.
  std::map<ValueId, ValuePair> pairOutputs(const Model& ran, const NamedData& reference, const NamedData& actual) const;

  CompareRequest request;
  Lineage lineage;
  Ports ports;
  NamedData feeds;
  NamedData referenceFeeds;
  NamedData saved;
  ModuleArrayFile savedModules;
  std::map<ValueId, std::string> arrayOfValue;  // The one of those that a value was paired with.
  Tolerances tolerances;
  Tolerances referenceTolerances;
  Worker steppingWorker;               // The whole runs keep the caller's worker busy meanwhile.
  std::unique_ptr<Stepper> reference;  // Null for saved outputs.
  std::unique_ptr<Stepper> actual;
  std::map<ValueId, ValuePair> fromWholeRuns;  // These come before what stepping gives.

 private:
  double toleranceAt(ValueId id) const;
  double leastScaleOf(ValueId id) const;

  std::vector<ValueId> counterparts_;
};

// Fills in the names of the two sides.
void nameSides(const CompareRequest& request, Worker& worker, const Progress& progress, Comparison& comparison);

// Makes the feeds of both sides, which have the same values wherever both models take them.
void feedSides(Sides& sides, const Progress& progress, Comparison& comparison);

// Swaps the two models if the reference is a float16 or quantised version of the other.
CompareRequest withConvertedModelFirst(CompareRequest request);
bool isConversion(const Sides& sides);

// Lets the first sample stand for the feeds, until all have been measured.
void feedFirstSample(Sides& sides);
// Over the request's samples, or else over the feeds of the sides.
AccuracyMeter meterFor(const Sides& sides, const Experiment& experiment);
// Runs both sides on all samples, and feeds them the one that matters most.
void measureSamples(Sides& sides, AccuracyMeter& meter, Comparison& comparison);
void findCulprits(const Sides& sides, const Experiment& experiment, AccuracyMeter& meter, Comparison& comparison);

// The nodes of the model whose outputs have no order, if the reference promises none either.
std::vector<NodeId> nodesFreeInOrder(const Sides& sides);

// By value. Nothing for one that was not compared.
using ValueDifferences = std::vector<std::optional<Difference>>;

// Makes the steppers, and takes each to the end or to the node that fails.
ValueDifferences stepBothSides(Sides& sides, const Experiment& experiment);

// The nodes whose values were compared. Without `everyOwnError`, a node that agrees is not run again on the
// reference's inputs.
std::vector<NodeDifference> compareSteppedNodes(const Sides& sides, const ValueDifferences& differences,
                                                const Experiment& experiment, bool everyOwnError);

// For a difference that stepping does not show: compares the values that whole runs can give as extra outputs, as
// far as the first that differs. Empty if asking for them makes the difference go away.
std::vector<NodeDifference> probeWholeRuns(Sides& sides, const Experiment& experiment);

}  // namespace onnxscope
