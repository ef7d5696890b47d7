#include "app/window/storage/model_memory.h"

#include <QCborArray>
#include <QCborMap>
#include <QFile>

#include "app/style/text.h"
#include "core/platform/atomic_file.h"

namespace onnxscope {
namespace {

constexpr int formatVersion = 1;

// Names from a model need not be UTF-8, so all of them are stored as bytes.
QCborValue pack(const std::string& bytes) { return QByteArray::fromStdString(bytes); }
QCborValue pack(int64_t number) { return static_cast<qint64>(number); }
QCborValue pack(Fill fill) { return static_cast<int>(fill); }

template <class Item>
QCborValue pack(const std::vector<Item>& items) {
  QCborArray array;
  for (const Item& item : items) array << pack(item);
  return array;
}

QCborValue pack(const Datum& datum) {
  const Tensor& tensor = datum.tensor;
  const bool isText = tensor.type() == ElementType::String;
  return QCborArray{static_cast<int>(tensor.type()), pack(tensor.dims()),
                    isText ? pack(std::vector(tensor.as<std::string>().begin(), tensor.as<std::string>().end()))
                           : pack(tensor.packed())};
}

template <class Item>
QCborValue pack(const std::map<std::string, Item, std::less<>>& entries) {
  QCborMap map;
  for (const auto& [name, item] : entries) map.insert(pack(name), pack(item));
  return map;
}

void unpack(const QCborValue& value, std::string& bytes) { bytes = value.toByteArray().toStdString(); }
void unpack(const QCborValue& value, int64_t& number) { number = value.toInteger(); }
void unpack(const QCborValue& value, Fill& fill) { fill = static_cast<Fill>(value.toInteger()); }

template <class Item>
void unpack(const QCborValue& value, std::vector<Item>& items) {
  for (const QCborValue item : value.toArray()) unpack(item, items.emplace_back());
}

void unpack(const QCborValue& value, Datum& datum) {
  const ElementType type = elementTypeFromNumber(value[0].toInteger());
  Dims dims;
  unpack(value[1], dims);
  if (type == ElementType::String) {
    std::vector<std::string> strings;
    unpack(value[2], strings);
    if (elementCount(dims) == std::ssize(strings)) datum = Tensor::ofStrings(dims, std::move(strings));
    return;
  }
  const QByteArray bytes = value[2].toByteArray();
  if (auto tensor = Tensor::fromPacked(type, dims, std::as_bytes(std::span(bytes)))) datum = std::move(*tensor);
}

template <class Item>
void unpack(const QCborValue& value, std::map<std::string, Item, std::less<>>& entries) {
  for (const auto& [name, item] : value.toMap()) unpack(item, entries[name.toByteArray().toStdString()]);
}

}  // namespace

Result<> writeModelMemory(const std::string& path, const ModelMemory& memory) {
  const FeedPlan& plan = memory.plan;
  NamedData copied;
  for (int64_t room = mostRememberedBytes; const auto& [name, datum] : plan.given) {
    if (!datum.isTensor() || byteSize(datum) > room) continue;
    room -= byteSize(datum);
    copied[name] = datum;
  }
  const QCborMap map{{"format", formatVersion},
                     {"given", pack(copied)},
                     {"origins", pack(plan.origins)},
                     {"shapes", pack(plan.shapes)},
                     {"sizes", pack(plan.sizes)},
                     {"fills", pack(plan.fills)},
                     {"seed", static_cast<qint64>(plan.seed)},
                     {"breakpoints", pack(memory.breakpoints)}};
  return writeFile(path, map.toCborValue().toCbor().toStdString());
}

Result<ModelMemory> readModelMemory(const std::string& path) {
  ModelMemory memory;
  QFile file(qs(path));
  if (!file.open(QIODevice::ReadOnly)) return memory;
  const QCborValue map = QCborValue::fromCbor(file.readAll());
  if (map["format"].toInteger() != formatVersion) {
    return fail("The remembered feeds in {} are damaged, or from a newer onnxscope.", path);
  }
  FeedPlan& plan = memory.plan;
  unpack(map["given"], plan.given);
  std::erase_if(plan.given, [](const auto& entry) { return !entry.second.isTensor(); });
  unpack(map["origins"], plan.origins);
  unpack(map["shapes"], plan.shapes);
  unpack(map["sizes"], plan.sizes);
  unpack(map["fills"], plan.fills);
  plan.seed = static_cast<uint64_t>(map["seed"].toInteger());
  unpack(map["breakpoints"], memory.breakpoints);
  return memory;
}

}  // namespace onnxscope
