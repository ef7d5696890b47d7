#pragma once

#include <functional>
#include <string>

#include "core/model/ids.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// Is told, in a sentence, what was made of the heading of a table that was read.
using FeedNotice = std::function<void(const std::string&)>;

// What becomes of an array in an npz, or a key in a JSON object, that names neither an input nor an output.
enum class OtherNames {
  LeaveOut,
  Keep,  // With no data, for the checks to report.
};

// Inputs by name, from an npz, a JSON object or a test_data_set folder; or from a file of one tensor when only one
// input can be meant. Fails, naming both sides, when the model has inputs and nothing in the file matches one.
Result<NamedData> readFeeds(const Model& model, const std::string& path, const FeedNotice& notice = {},
                            OtherNames others = OtherNames::LeaveOut);

// One input, from npy, npz, pb, JSON or CSV. Typed files are read as they are; text takes the input's type.
Result<Datum> readFeed(const Model& model, ValueId input, const std::string& path, const FeedNotice& notice = {});

// Converts each tensor to the type of its input. Fails where that would change an integer's value.
Result<NamedData> castFeeds(const Model& model, const NamedData& feeds);

}  // namespace onnxscope
