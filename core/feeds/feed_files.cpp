#include "core/feeds/feed_files.h"

#include <algorithm>
#include <filesystem>

#include "core/base/text.h"
#include "core/feeds/adaptations.h"
#include "core/feeds/input_type.h"
#include "core/feeds/json_feed.h"
#include "core/model/tensor_proto.h"
#include "core/tensor/exact.h"
#include "core/tensor/files/csv.h"
#include "core/tensor/files/input_file.h"
#include "core/tensor/npy.h"

namespace onnxscope {
namespace {

namespace fs = std::filesystem;

enum class Format { Folder, Npz, Npy, Proto, Json, Csv };

Result<Format> formatOf(const std::string& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) return Format::Folder;
  if (const auto file = inFile(path, InputFile::open(path)); !file) return fail(file.error());
  const std::string extension = joined(wordsOf(fs::path(path).extension().string()), "");
  if (extension == "npz") return Format::Npz;
  if (extension == "npy") return Format::Npy;
  if (extension == "pb") return Format::Proto;
  if (extension == "json") return Format::Json;
  if (extension == "csv" || extension == "tsv" || extension == "txt") return Format::Csv;
  return fail("{}: feeds are read from npz, npy, pb, json, csv and image files, and this is none of them", path);
}

Error noMatch(const Model& model, const std::string& path, const std::vector<std::string>& names) {
  return {fmt::format("{} matches no input: it holds {}, and the model takes {}", path,
                      names.empty() ? "nothing" : listed(names), inputNames(model))};
}

Error whichInput(const Model& model, const std::string& path) {
  return {fmt::format("{} does not say which input it is for, and the model takes {}: feed it to one of them by name",
                      path, inputNames(model))};
}

// The input that a file of unnamed values is for: the one that it is named after, or the only one.
ValueId impliedInput(const Model& model, const std::string& path) {
  if (const ValueId named = findInput(model, fs::path(path).stem().string())) return named;
  return model.feedInputs().size() == 1 ? model.feedInputs()[0] : ValueId{};
}

ValueId onlyInputThatFits(const Model& model, const Datum& datum) {
  std::vector<ValueId> fitting;
  for (const ValueId input : model.feedInputs()) {
    if (datum.isTensor() && misfitText(model, input, datum.tensor).empty()) fitting.push_back(input);
  }
  return fitting.size() == 1 ? fitting[0] : ValueId{};
}

// numpy lacks bfloat16 and the like, so they are saved widened. Narrowing is undone only if it changes no value.
Tensor asSaved(const Tensor& tensor, ElementType declared) {
  if (tensor.type() == declared || tensor.type() != numpyTypeFor(declared)) return tensor;
  const auto narrowed = tensor.cast(declared, false);
  return narrowed && narrowed->cast(tensor.type()).value_or(Tensor()) == tensor ? *narrowed : tensor;
}

// The reverse of how writeNpz spreads sequences and maps over several arrays.
std::optional<Datum> gather(const NamedData& arrays, const std::string& name, const DeclaredType& type) {
  if (const auto whole = arrays.find(name); whole != arrays.end()) return asSaved(whole->second.tensor, type.element);
  if (type.contained.empty()) return std::nullopt;
  if (type.kind == ValueKind::Map) {
    const auto keys = gather(arrays, name + "/keys", {});
    const auto values = gather(arrays, name + "/values", type.contained[0]);
    if (!keys || !values || keys->tensor.count() != values->tensor.count()) return std::nullopt;
    return Datum(Datum::Kind::Map, {*keys, *values});
  }
  std::vector<Datum> items;
  while (auto item = gather(arrays, fmt::format("{}/{}", name, items.size()), type.contained[0]))
    items.push_back(*item);
  return items.empty() ? std::nullopt : std::optional(Datum(Datum::Kind::Sequence, items));
}

std::vector<std::string> namesIn(const NamedData& data) {
  std::vector<std::string> names;
  for (const auto& entry : data) names.push_back(entry.first);
  return names;
}

Result<NamedData> feedsFromNpz(const Model& model, const std::string& path) {
  const auto arrays = readNpz(path, [&](std::string_view name) {
    const ValueId input = findInput(model, name);
    return input ? fedType(model, input).element : ElementType::UInt8;
  });
  if (!arrays) return arrays;
  NamedData feeds;
  for (const ValueId input : model.mainGraph().inputs) {
    const std::string& name = model.value(input).name;
    // np.savez calls an array that was given no name arr_0.
    const bool unnamed = arrays->size() == 1 && arrays->contains("arr_0") && input == impliedInput(model, path);
    if (auto datum = gather(*arrays, unnamed ? "arr_0" : name, fedType(model, input))) feeds[name] = std::move(*datum);
  }
  if (feeds.empty()) return fail(noMatch(model, path, namesIn(*arrays)));
  return feeds;
}

Result<NamedData> feedsFromFolder(const Model& model, const std::string& path) {
  std::error_code error;
  const fs::path folder =
      fs::is_directory(fs::path(path) / "test_data_set_0", error) ? fs::path(path) / "test_data_set_0" : fs::path(path);
  const auto inputs = model.feedInputs();
  NamedData feeds;
  for (size_t i = 0;; ++i) {
    const std::string file = (folder / fmt::format("input_{}.pb", i)).string();
    if (!fs::exists(file, error)) break;
    auto read = readDatumProto(file, i < inputs.size() && !model.value(inputs[i]).declared.contained.empty()
                                         ? model.value(inputs[i]).declared.kind
                                         : ValueKind::Tensor);
    if (!read) return fail(read.error());
    ValueId input = findInput(model, read->name);
    if (!input && i < inputs.size()) input = inputs[i];
    if (!input) return fail("{} matches no input: the model takes {}", file, inputNames(model));
    if (!feeds.emplace(model.value(input).name, std::move(read->datum)).second) {
      return fail("{} is the second file for {}", file, model.value(input).name);
    }
  }
  if (feeds.empty()) return fail("{} is no test_data_set folder: it has no input_0.pb", path);
  return feeds;
}

Result<JsonFeeds> jsonFeeds(const Model& model, ValueId input, const std::string& path) {
  const auto text = readTextFile(path);
  return inFile(path, text ? parseJsonFeeds(model, input, *text) : fail(text.error()));
}

Result<NamedData> feedsFromJson(const Model& model, const std::string& path) {
  const auto read = jsonFeeds(model, impliedInput(model, path), path);
  if (!read) return fail(read.error());
  if (!read->data.empty()) return read->data;
  return fail(read->otherNames.empty() ? whichInput(model, path) : noMatch(model, path, read->otherNames));
}

Result<CsvCells> readCells(const std::string& path) {
  const auto text = readTextFile(path);
  return inFile(path, text ? CsvCells::parse(*text) : fail(text.error()));
}

// Models of tables often have an input for each column. Empty when no row near the top names an input.
Result<NamedData> columnsByName(const Model& model, const CsvCells& cells) {
  constexpr size_t titleRows = 8;
  std::map<std::vector<std::string>, ValueId> inputs;
  for (const ValueId input : model.feedInputs()) inputs.emplace(wordsOf(model.value(input).name), input);
  NamedData feeds;
  for (size_t row = 0; row < std::min(titleRows, cells.rows()) && feeds.empty(); ++row) {
    for (size_t column = 0; column < cells.width(row); ++column) {
      const std::string_view name = cells.cell(row, column);
      ValueId input = findInput(model, name);
      if (const auto similar = inputs.find(wordsOf(name)); !input && similar != inputs.end()) input = similar->second;
      if (!input || name.empty() || parseNumber(name)) continue;
      const auto values = csvColumn(cells, row, column, elementTypeFor(fedType(model, input)));
      if (!values) return fail(values.error());
      if (!feeds.emplace(model.value(input).name, shapedLike(*values, fedType(model, input))).second) {
        return fail("two columns are named {}", name);
      }
    }
  }
  return feeds;
}

Result<Datum> feedFromCsv(const Model& model, ValueId input, const std::string& path) {
  const auto cells = readCells(path);
  if (!cells) return fail(cells.error());
  const DeclaredType& type = fedType(model, input);
  if (!type.contained.empty()) return fail("{}: a table cannot hold a {}; use JSON", path, declaredTypeText(type));
  const bool isNamed = cells->rows() > 1 && cells->width(0) == 1 && cells->cell(0, 0) == model.value(input).name;
  // Above strings, a heading can be told from a value only by being the input's name.
  const auto table =
      inFile(path, isNamed && type.element == ElementType::String ? csvColumn(*cells, 0, 0, type.element)
                                                                  : csvTable(*cells, elementTypeFor(type)));
  if (!table) return fail(table.error());
  return shapedLike(*table, type);
}

Result<NamedData> feedsFromColumns(const Model& model, const std::string& path) {
  const auto cells = readCells(path);
  if (!cells) return fail(cells.error());
  auto feeds = inFile(path, columnsByName(model, *cells));
  return feeds && feeds->empty() ? fail(whichInput(model, path)) : feeds;
}

Result<NamedData> feedsFromOneTensor(const Model& model, const std::string& path, Format format) {
  ValueId input = impliedInput(model, path);
  if (!input && format == Format::Csv) return feedsFromColumns(model, path);
  if (!input) {
    const auto named = [](const Tensor& tensor) { return NamedDatum{{}, tensor}; };
    const auto read = format == Format::Proto ? readDatumProto(path) : readNpy(path).map(named);
    if (!read) return fail(read.error());
    input = findInput(model, read->name);
    if (!input) input = onlyInputThatFits(model, read->datum);
    if (!input) return fail(whichInput(model, path));
    return NamedData{{model.value(input).name, read->datum}};
  }
  return readFeed(model, input, path).map([&](const Datum& datum) {
    return NamedData{{model.value(input).name, datum}};
  });
}

Result<Datum> feedFromNpz(const Model& model, ValueId input, const std::string& path) {
  const DeclaredType& type = fedType(model, input);
  const std::string& name = model.value(input).name;
  const auto arrays = readNpz(path, [&](std::string_view) { return type.element; });
  if (!arrays) return fail(arrays.error());
  auto datum = gather(*arrays, name, type);
  if (!datum && arrays->size() == 1) datum = gather(*arrays, arrays->begin()->first, type);
  if (datum) return *datum;
  return fail("{} has no array named {}: it holds {}", path, name,
              arrays->empty() ? "nothing" : listed(namesIn(*arrays)));
}

Result<Datum> pick(const Result<NamedData>& feeds, const std::string& name, const std::string& path) {
  if (!feeds) return fail(feeds.error());
  if (const auto found = feeds->find(name); found != feeds->end()) return found->second;
  return fail("{} has no values for {}", path, name);
}

}  // namespace

Result<NamedData> readFeeds(const Model& model, const std::string& path) {
  const auto format = formatOf(path);
  if (!format) return fail(format.error());
  switch (*format) {
    case Format::Folder: return feedsFromFolder(model, path);
    case Format::Npz: return feedsFromNpz(model, path);
    case Format::Json: return feedsFromJson(model, path);
    default: return feedsFromOneTensor(model, path, *format);
  }
}

Result<Datum> readFeed(const Model& model, ValueId input, const std::string& path) {
  const auto format = formatOf(path);
  if (!format) return fail(format.error());
  const Value& value = model.value(input);
  const ElementType element = fedType(model, input).element;
  switch (*format) {
    case Format::Folder: return pick(feedsFromFolder(model, path), value.name, path);
    case Format::Npz: return feedFromNpz(model, input, path);
    case Format::Npy:
      return readNpy(path, element).map([&](const Tensor& tensor) { return Datum(asSaved(tensor, element)); });
    case Format::Proto:
      return readDatumProto(path, value.declared.contained.empty() ? ValueKind::Tensor : value.declared.kind)
          .map([](const NamedDatum& read) { return read.datum; });
    case Format::Json:
      return pick(jsonFeeds(model, input, path).map([](const JsonFeeds& read) { return read.data; }), value.name, path);
    case Format::Csv: break;
  }
  return feedFromCsv(model, input, path);
}

Result<NamedData> castFeeds(const Model& model, const NamedData& feeds) {
  NamedData result = feeds;
  for (auto& [name, datum] : result) {
    const ValueId input = findInput(model, name);
    if (!input || !datum.isTensor()) continue;
    const DeclaredType& type = fedType(model, input);
    if (type.element == ElementType::Undefined || !type.contained.empty()) continue;
    const auto cast = castExactly(datum.tensor, type.element);
    if (!cast) return fail("{} cannot be cast: {}", name, cast.error().message);
    datum = *cast;
  }
  return result;
}

}  // namespace onnxscope
