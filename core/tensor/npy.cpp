#include "core/tensor/npy.h"

#include <zip.h>

#include <array>
#include <deque>

#include "core/base/guarded.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/platform/atomic_file.h"
#include "core/tensor/files/input_file.h"
#include "core/tensor/files/npy_format.h"

namespace onnxscope {
namespace {

constexpr std::string_view memberSuffix = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Result<Archive> openArchive(const std::string& path, int flags) {
  int code = 0;
  if (zip_t* archive = zip_open(path.c_str(), flags, &code)) return Archive(archive, zip_discard);
  if (code == ZIP_ER_NOZIP) return fail("it is not an npz archive, or it is cut short");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  return fail("{}", reason);
}

using Members = std::map<std::string, zip_stat_t, std::less<>>;

// Checks the limit before anything is unpacked.
Result<Members> arraysIn(zip_t* archive) {
  Members members;
  uint64_t room = limits::npzBytes;
  const int64_t count = zip_get_num_entries(archive, 0);
  for (int64_t i = 0; i < count; ++i) {
    zip_stat_t member;
    if (zip_stat_index(archive, i, 0, &member) != 0) return fail("{}", zip_strerror(archive));
    std::string_view name = member.name;
    if (!name.ends_with(memberSuffix) || name.starts_with("__MACOSX/")) continue;
    if (member.size > room) return fail("it unpacks to more than the limit of {}", byteSizeText(limits::npzBytes));
    room -= member.size;
    name.remove_suffix(memberSuffix.size());
    if (!members.emplace(name, member).second) return fail("two arrays are named {}", pythonQuoted(name));
  }
  if (members.empty() && count > 0) return fail("it is a zip archive with no numpy arrays in it");
  return members;
}

Result<Tensor> readMember(zip_t* archive, const zip_stat_t& member, ElementType untyped) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, member.index, 0), zip_fclose);
  if (!file) return fail("{}", zip_strerror(archive));
  const auto damaged = [&] { return fail("it is damaged ({})", zip_file_strerror(file.get())); };
  const auto read = [&](std::span<std::byte> bytes) -> Result<> {
    while (!bytes.empty()) {
      const int64_t got = zip_fread(file.get(), bytes.data(), std::min<size_t>(bytes.size(), 1 << 30));
      if (got < 0) return damaged();
      if (got == 0) return fail("it is cut short");
      bytes = bytes.subspan(got);
    }
    return {};
  };
  auto tensor = decodeNpy(read, static_cast<int64_t>(member.size), untyped);
  // The checksum is compared on reading past the end.
  if (char beyond = 0; tensor && zip_fread(file.get(), &beyond, 1) < 0) return damaged();
  return tensor;
}

// libzip reads a member's bytes only when the archive is closed, so `kept` holds them until then.
Result<> addMembers(zip_t* archive, const std::string& name, const Datum& datum, std::deque<EncodedNpy>& kept) {
  // As np.savez saves an empty list.
  if (datum.kind == Datum::Kind::Sequence && datum.items.empty())
    return addMembers(archive, name, Tensor::of<double>({0}, {}), kept);
  for (size_t i = 0; i < datum.items.size(); ++i) {
    const std::string part = datum.kind != Datum::Kind::Map ? std::to_string(i) : i == 0 ? "keys" : "values";
    if (auto added = addMembers(archive, fmt::format("{}/{}", name, part), datum.items[i], kept); !added) return added;
  }
  if (!datum.isTensor()) return {};
  auto encoded = encodeNpy(datum.tensor);
  if (!encoded) return fail("array {}: {}", pythonQuoted(name), encoded.error().message);
  auto& [header, body] = kept.emplace_back(std::move(*encoded));
  const std::array<zip_buffer_fragment_t, 2> fragments{{
      {reinterpret_cast<uint8_t*>(header.data()), header.size()},
      {reinterpret_cast<uint8_t*>(body.mutableBytes().data()), body.bytes().size()},
  }};
  zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  const int64_t index = zip_file_add(archive, (name + std::string(memberSuffix)).c_str(), source, 0);
  if (index < 0) {
    zip_source_free(source);
    return fail("array {}: {}", pythonQuoted(name), zip_strerror(archive));
  }
  zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  return {};
}

Result<> writeArchive(const std::string& path, const NamedData& data) {
  auto archive = openArchive(path, ZIP_CREATE | ZIP_TRUNCATE);
  if (!archive) return fail(archive.error());
  std::deque<EncodedNpy> kept;
  for (const auto& [name, datum] : data) {
    if (auto added = addMembers(archive->get(), name, datum, kept); !added) return added;
  }
  // libzip would delete the file instead of writing an empty archive.
  if (kept.empty()) return writeFile(path, "PK\5\6" + std::string(18, '\0'));
  if (zip_close(archive->get()) != 0) return fail("{}", zip_strerror(archive->get()));
  std::ignore = archive->release();
  return {};
}

}  // namespace

Result<Tensor> readNpy(const std::string& path, ElementType untyped) {
  auto file = InputFile::open(path);
  const auto read = [&](std::span<std::byte> bytes) { return file->read(bytes); };
  return inFile(path, file ? decodeNpy(read, file->size(), untyped) : fail(file.error()));
}

struct NpzReader::State {
  std::string path;
  Archive archive;
  Members members;
};

Result<NpzReader> NpzReader::open(const std::string& path) {
  auto archive = inFile(path, InputFile::open(path).and_then([&](auto&&) { return openArchive(path, ZIP_RDONLY); }));
  if (!archive) return fail(archive.error());
  auto members = inFile(path, arraysIn(archive->get()));
  if (!members) return fail(members.error());
  NpzReader reader;
  reader.state_ = std::make_shared<State>(State{path, std::move(*archive), std::move(*members)});
  return reader;
}

std::vector<std::string> NpzReader::names() const {
  std::vector<std::string> names;
  for (const auto& entry : state_->members) names.push_back(entry.first);
  return names;
}

bool NpzReader::contains(std::string_view name) const { return state_->members.contains(name); }

Result<Tensor> NpzReader::read(const std::string& name, ElementType untyped) const {
  if (!contains(name)) return fail("{} has no array named {}", state_->path, pythonQuoted(name));
  auto tensor = readMember(state_->archive.get(), state_->members.at(name), untyped);
  return tensor ? tensor : fail("{}: array {}: {}", state_->path, pythonQuoted(name), tensor.error().message);
}

Result<> writeNpy(const std::string& path, const Tensor& tensor) {
  const auto encoded = inFile(path, encodeNpy(tensor));
  if (!encoded) return fail(encoded.error());
  auto file = AtomicFile::create(path);
  if (!file) return fail(file.error());
  const std::span<const std::byte> body = encoded->body.bytes();
  if (auto written = file->write(encoded->header); !written) return written;
  if (auto written = file->write({reinterpret_cast<const char*>(body.data()), body.size()}); !written) return written;
  return file->commit();
}

Result<> writeNpz(const std::string& path, const NamedData& data) { return inFile(path, writeArchive(path, data)); }

}  // namespace onnxscope
