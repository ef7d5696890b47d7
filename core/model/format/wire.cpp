#include "core/model/format/wire.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/platform/source_file.h"

namespace onnxscope::format {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as ONNX stores them");

constexpr size_t blockBytes = 16 << 10;
constexpr size_t longestFieldHead = 20;

}  // namespace

void appendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

LazyBytes::LazyBytes(std::shared_ptr<const SourceFile> file)
    : file_(std::move(file)),
      size_(file_->size()),
      bytes_(std::make_unique_for_overwrite<char[]>(size_)),
      fetched_(size_ / blockBytes + 1) {}

void LazyBytes::fetch(std::string_view part) {
  const size_t begin = part.data() - bytes_.get();
  for (size_t block = begin / blockBytes; block * blockBytes < begin + part.size(); ++block) {
    if (fetched_[block]) continue;
    const size_t offset = block * blockBytes;
    orThrow(file_->read(offset, std::min(blockBytes, size_ - offset), bytes_.get() + offset));
    fetched_[block] = true;
  }
}

uint64_t takeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (size_t i = 0; i < 10; ++i) {
    if (i == bytes.size()) throw Malformed(1);
    const auto byte = static_cast<uint8_t>(bytes[i]);
    value |= uint64_t{byte & 0x7Fu} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      return value;
    }
  }
  throw Malformed();
}

uint32_t Reader::next() {
  if (rest_.empty()) return 0;
  fetched(rest_.substr(0, longestFieldHead));
  const char* begin = rest_.data();
  const uint64_t key = takeVarint(rest_);
  if (key < 8 || key > UINT32_MAX) throw Malformed();
  uint64_t length = 0;
  switch (key & 7) {
    case Varint: {
      std::string_view after = rest_;
      number_ = takeVarint(after);
      length = rest_.size() - after.size();
      break;
    }
    case Fixed64: length = 8; break;
    case Fixed32: length = 4; break;
    case Bytes: length = takeVarint(rest_); break;
    default: throw Malformed();
  }
  if (length > rest_.size()) throw Malformed(static_cast<int64_t>(length - rest_.size()));
  payload_ = rest_.substr(0, length);
  rest_.remove_prefix(length);
  field_ = {begin, rest_.data()};
  return static_cast<uint32_t>(key);
}

std::string_view Reader::fetched(std::string_view part) const {
  if (lazy_) lazy_->fetch(part);
  return part;
}

Reader Reader::message() const { return size() <= 1024 ? Reader(bytes()) : Reader(payload_, lazy_); }

void Reader::read(std::string& into, std::string& extra) const {
  into = bytes();
  if (into.empty()) keep(extra);
}

void Reader::read(int64_t& into, std::string& extra) const {
  into = integer();
  if (into == 0) keep(extra);
}

void Reader::append(std::vector<int64_t>& into) const {
  for (std::string_view packed = bytes(); !packed.empty();) into.push_back(static_cast<int64_t>(takeVarint(packed)));
}

void Reader::append(std::vector<float>& into) const {
  if (size() % sizeof(float) != 0) throw Malformed();
  if (size() == 0) return;
  const size_t before = into.size();
  into.resize(before + size() / sizeof(float));
  std::memcpy(&into[before], bytes().data(), size());
}

void Writer::integer(uint32_t field, int64_t value) {
  appendVarint(bytes_, tag(field, Varint));
  appendVarint(bytes_, static_cast<uint64_t>(value));
}

void Writer::real(uint32_t field, float value) {
  appendVarint(bytes_, tag(field, Fixed32));
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void Writer::beginBytes(uint32_t field, int64_t size) {
  appendVarint(bytes_, tag(field, Bytes));
  appendVarint(bytes_, size);
}

void Writer::bytes(uint32_t field, std::string_view value) {
  beginBytes(field, std::ssize(value));
  bytes_ += value;
}

void Writer::integerIfSet(uint32_t field, int64_t value) {
  if (value != 0) integer(field, value);
}

void Writer::bytesIfSet(uint32_t field, std::string_view value) {
  if (!value.empty()) bytes(field, value);
}

void Writer::message(uint32_t field, Writer&& child) {
  beginBytes(field, child.size());
  for (Gap& gap : child.gaps_) gaps_.push_back({bytes_.size() + gap.at, std::move(gap.produce)});
  bytes_ += child.bytes_;
  deferredBytes_ += child.deferredBytes_;
}

void Writer::deferred(uint32_t field, int64_t size, std::function<void(const Sink&)> produce) {
  beginBytes(field, size);
  gaps_.push_back({bytes_.size(), std::move(produce)});
  deferredBytes_ += size;
}

void Writer::writeTo(const Sink& sink) const {
  const std::string_view bytes = bytes_;
  size_t written = 0;
  for (const Gap& gap : gaps_) {
    sink(bytes.substr(written, gap.at - written));
    gap.produce(sink);
    written = gap.at;
  }
  sink(bytes.substr(written));
}

std::string Writer::str() const {
  std::string out;
  out.reserve(size());
  writeTo([&](std::string_view part) { out += part; });
  return out;
}

}  // namespace onnxscope::format
