#pragma once

#include <functional>
#include <string>

#include "core/model/ids.h"
#include "core/tensor/datum.h"

namespace onnxscope {

// Is told, in a sentence, what was made of the heading of a table that was read.
using FeedNotice = std::function<void(const std::string&)>;

// Inputs by name, from an npz, a JSON object or a test_data_set folder; or from a file of one tensor when only one
// input can be meant. Fails, naming both sides, when nothing in it matches an input. Other names are left out.
Result<NamedData> readFeeds(const Model& model, const std::string& path, const FeedNotice& notice = {});

// One input, from npy, npz, pb, JSON or CSV. Typed files are read as they are; text takes the input's type.
Result<Datum> readFeed(const Model& model, ValueId input, const std::string& path, const FeedNotice& notice = {});

// Converts each tensor to the type of its input. Fails where that would change an integer's value.
Result<NamedData> castFeeds(const Model& model, const NamedData& feeds);

}  // namespace onnxscope
