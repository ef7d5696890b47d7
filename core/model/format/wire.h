#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/guarded.h"

namespace onnxscope {
class SourceFile;
}

// Protobuf's wire format. The generated classes would read every weight into memory; these leave them on disk.
namespace onnxscope::format {

// Thrown for bytes that are not protobuf.
struct Malformed : std::exception {
  explicit Malformed(int64_t missing = 0) : missingBytes(missing) {}
  const char* what() const noexcept override { return "the data is damaged: it is not valid protobuf"; }

  int64_t missingBytes;  // By how much a field overruns its message.
};

// A buffer as long as a file, of which only the blocks that are asked for are ever read or touched.
class LazyBytes {
 public:
  explicit LazyBytes(std::shared_ptr<const SourceFile> file);

  std::string_view all() const { return {bytes_.get(), size_}; }
  void fetch(std::string_view part);
  const std::shared_ptr<const SourceFile>& file() const { return file_; }

 private:
  std::shared_ptr<const SourceFile> file_;
  size_t size_;
  std::unique_ptr<char[]> bytes_;
  std::vector<bool> fetched_;
};

enum WireType : uint32_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };

constexpr uint32_t tag(uint32_t field, WireType type) { return field << 3 | type; }

void appendVarint(std::string& out, uint64_t value);
// Takes one varint off the front.
uint64_t takeVarint(std::string_view& bytes);

// Walks the fields of one message.
class Reader {
 public:
  Reader() = default;
  explicit Reader(std::string_view bytes, LazyBytes* lazy = nullptr) : rest_(bytes), lazy_(lazy) {}

  // The tag of the next field; 0 at the end.
  uint32_t next();

  int64_t integer() const { return static_cast<int64_t>(number_); }
  std::string_view bytes() const { return fetched(payload_); }
  Reader message() const;
  size_t size() const { return payload_.size(); }
  // Where the payload lies on disk; null when the message is in memory.
  std::shared_ptr<const SourceFile> file() const { return lazy_ ? lazy_->file() : nullptr; }
  int64_t fileOffset() const { return payload_.data() - lazy_->all().data(); }

  // Appends the whole field to a part's `extra`. That is written first and the last value of a field wins, so it also
  // records that a field was there with its default value.
  void keep(std::string& extra) const { extra += fetched(field_); }
  void read(std::string& into, std::string& extra) const;
  void read(int64_t& into, std::string& extra) const;
  // A repeated number, packed or not.
  void append(std::vector<int64_t>& into) const;
  void append(std::vector<float>& into) const;

 private:
  std::string_view fetched(std::string_view part) const;

  std::string_view rest_;
  LazyBytes* lazy_ = nullptr;
  std::string_view field_;
  std::string_view payload_;
  uint64_t number_ = 0;
};

using Sink = std::function<void(std::string_view)>;

// Builds one message. Large payloads are not held, but produced when the message is written.
class Writer {
 public:
  explicit Writer(std::string_view extra = {}) : bytes_(extra) {}

  void integer(uint32_t field, int64_t value);
  void real(uint32_t field, float value);
  void bytes(uint32_t field, std::string_view value);
  // These two leave a default value out.
  void integerIfSet(uint32_t field, int64_t value);
  void bytesIfSet(uint32_t field, std::string_view value);
  void message(uint32_t field, Writer&& child);
  void deferred(uint32_t field, int64_t size, std::function<void(const Sink&)> produce);
  void fields(std::string_view encoded) { bytes_ += encoded; }

  int64_t size() const { return static_cast<int64_t>(bytes_.size()) + deferredBytes_; }
  void writeTo(const Sink& sink) const;
  std::string str() const;

 private:
  struct Gap {
    size_t at;
    std::function<void(const Sink&)> produce;
  };

  void beginBytes(uint32_t field, int64_t size);

  std::string bytes_;
  std::vector<Gap> gaps_;
  int64_t deferredBytes_ = 0;
};

}  // namespace onnxscope::format
