#pragma once

#include "core/base/progress.h"
#include "core/model/ids.h"
#include "core/tensor/datum.h"

// Sound in and out, through libsndfile and libsamplerate.
namespace onnxscope {

struct Sound {
  static constexpr int usualRate = 16000;
  static constexpr int lowestRate = 1000;
  static constexpr int highestRate = 384000;
  static constexpr int64_t mostSamples = int64_t{1} << 28;

  std::vector<float> samples;  // One channel, from -1 to 1.
  int rate = usualRate;

  double seconds() const { return static_cast<double>(samples.size()) / rate; }
};

// By its suffix: WAV, FLAC or Ogg.
bool isSoundFile(const std::string& path);
// The channels are averaged.
Result<Sound> readSound(const std::string& path);
Result<Sound> resampled(Sound sound, int rate);
// As 16-bit WAV. Samples past full scale are clipped.
Result<> writeWav(const std::string& path, const Sound& sound);

struct SoundFeeds {
  NamedData data;
  std::string remark;  // What was done to the sound, in a sentence.
};

// The features that preprocessor_config.json describes, or else the samples themselves. They go to `input` if that is
// given. `rate` overrides what the files beside the model say.
Result<SoundFeeds> soundFeeds(const Model& model, ValueId input, const std::string& path, std::optional<int> rate = {},
                              const Progress& progress = {});

}  // namespace onnxscope
