#pragma once

#include "app/services/proof.h"
#include "core/feeds/model_accuracy.h"
#include "core/feeds/samples.h"

namespace onnxscope {

struct ConvertRequest {
  ModelPtr model;
  ElementType to = ElementType::Float16;  // Or Int8.
  Samples samples;                        // With none, the plan's feeds are used, and generated where it has none.
  FeedPlan plan;
  Quality quality;  // With no figure, defaultQuality().
  ProviderConfig config;
};

struct ConvertedModel {
  // Something that was done, to how many things, and to which nodes of the converted model.
  struct Step {
    std::string title;
    int64_t count = 0;
    std::vector<NodeId> nodes;
  };
  struct Figures {
    int64_t weightBytes = 0;
    double seconds = 0;  // The quickest of a few runs on one sample; 0 if it did not run.
  };

  ModelPtr model;  // Null if it must not be used: it does not run, it overflows, or nothing could be converted.
  ElementType to = ElementType::Undefined;
  std::vector<Step> steps;
  bool hadCandidates = false;  // With no steps: parts could have been converted, but not at that accuracy.
  Figures before;
  Figures after;
  ModelAccuracy accuracy;
  std::string worstSample;
  Quality quality;
  size_t calibrationSamples = 0;
  size_t testSamples = 0;
  bool areTestSamplesUnseen = false;
  bool areSamplesGenerated = false;
  Proof proof;
  std::vector<std::string> cautions;

  bool keepsQuality() const { return model && quality.isReachedBy(accuracy); }
};

// 40 dB for float16. For int8, a cosine of 0.997 and 15 dB.
Quality defaultQuality(ElementType to);
// Fails for a figure that no model could keep, or any would.
Result<> checkQuality(const Quality& quality);

// Calibrates on some of the samples, converts, and judges the result on the others. The inputs and outputs keep their
// types. A large model is run in parts, and its new weights are computed when they are read.
Result<ConvertedModel> convertModel(Worker& worker, const ConvertRequest& request, const Progress& progress = {});

// "Converted to int8: 0.26 of the size, 0.48 of the time, 36.1 dB, cosine 0.9998", or why there is no model.
std::string conversionHeadline(const ConvertedModel& converted);
// "Calibrated on 12 samples, and judged on 4 others."
std::string conversionBasis(const ConvertedModel& converted);

struct FigureRow {
  std::string title;
  std::string before;
  std::string after;
  std::string remark;
};
// Size, time and accuracy beside the original's.
std::vector<FigureRow> figureRows(const ConvertedModel& converted);

}  // namespace onnxscope
