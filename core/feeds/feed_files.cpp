#include "core/feeds/feed_files.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/guarded.h"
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

Format formatOf(const std::string& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) return Format::Folder;
  orThrow(inFile(path, InputFile::open(path)));
  const std::string extension = joined(wordsOf(fs::path(path).extension().string()), "");
  if (extension == "npz") return Format::Npz;
  if (extension == "npy") return Format::Npy;
  if (extension == "pb") return Format::Proto;
  if (extension == "json") return Format::Json;
  if (extension == "csv" || extension == "tsv" || extension == "txt") return Format::Csv;
  refuse("{}: feeds are read from npz, npy, pb, json, csv and image files, and this is none of them", path);
}

std::string contentsText(const std::vector<std::string>& names) { return names.empty() ? "nothing" : listed(names); }

[[noreturn]] void refuseNoMatch(const Model& model, const std::string& path, const std::vector<std::string>& names) {
  refuse("{} matches no input: it holds {}, and the model takes {}", path, contentsText(names), inputNames(model));
}

[[noreturn]] void refuseToChoose(const Model& model, const std::string& path) {
  refuse("{} does not say which input it is for, and the model takes {}: feed it to one of them by name", path,
         inputNames(model));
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

// np.savez makes one array of a list, with an item in each row.
Datum sequenceOfRows(const Tensor& rows, ElementType declared) {
  if (rows.rank() == 0) return rows;
  const Dims itemDims(rows.dims().begin() + 1, rows.dims().end());
  if (rows.count() == 0 && rows.dims()[0] > 0) return rows;
  Datum sequence(Datum::Kind::Sequence, {});
  for (int64_t row = 0; row < rows.dims()[0]; ++row) {
    Tensor item = orThrow(Tensor::allocate(rows.type(), itemDims));
    if (rows.type() == ElementType::String) {
      std::ranges::copy(rows.as<std::string>().subspan(row * item.count(), item.count()),
                        item.mutableAs<std::string>().begin());
    } else {
      std::ranges::copy(rows.bytes().subspan(row * item.bytes().size(), item.bytes().size()),
                        item.mutableBytes().begin());
    }
    sequence.items.emplace_back(asSaved(item, declared));
  }
  return sequence;
}

// The reverse of how writeNpz spreads sequences and maps over several arrays.
std::optional<Datum> gather(const NpzReader& arrays, const std::string& name, const DeclaredType& type) {
  if (arrays.contains(name) && type.kind == ValueKind::Sequence && !type.contained.empty()) {
    const ElementType element = type.contained[0].element;
    return sequenceOfRows(orThrow(arrays.read(name, element)), element);
  }
  if (arrays.contains(name)) return asSaved(orThrow(arrays.read(name, type.element)), type.element);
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

// One file often holds the expected outputs too. The items of a sequence are named "NAME/0" and so on.
void addOtherNames(const Model& model, const std::vector<std::string>& names, NamedData& feeds) {
  std::set<std::string_view> ports;
  for (const auto* list : {&model.mainGraph().inputs, &model.mainGraph().outputs}) {
    for (const ValueId id : *list) ports.insert(model.value(id).name);
  }
  for (const std::string& name : names) {
    std::string_view whole = name;
    while (!ports.contains(whole) && whole.find('/') != whole.npos) whole = whole.substr(0, whole.rfind('/'));
    if (!ports.contains(whole)) feeds[name] = {};
  }
}

NamedData feedsFromNpz(const Model& model, const std::string& path, OtherNames others) {
  const NpzReader arrays = orThrow(NpzReader::open(path));
  // np.savez calls an array that was given no name arr_0.
  const ValueId unnamed = arrays.names() == std::vector<std::string>{"arr_0"} ? impliedInput(model, path) : ValueId{};
  NamedData feeds;
  for (const ValueId input : model.mainGraph().inputs) {
    const std::string& name = model.value(input).name;
    if (auto datum = gather(arrays, input == unnamed ? "arr_0" : name, fedType(model, input)))
      feeds[name] = std::move(*datum);
  }
  if (others == OtherNames::Keep && !unnamed && (!feeds.empty() || model.feedInputs().empty()))
    addOtherNames(model, arrays.names(), feeds);
  if (feeds.empty()) refuseNoMatch(model, path, arrays.names());
  return feeds;
}

Datum feedFromNpz(const Model& model, ValueId input, const std::string& path) {
  const NpzReader arrays = orThrow(NpzReader::open(path));
  const std::vector<std::string> names = arrays.names();
  const std::string& name = model.value(input).name;
  auto datum = gather(arrays, name, fedType(model, input));
  if (!datum && names.size() == 1) datum = gather(arrays, names[0], fedType(model, input));
  if (!datum) refuse("{} has no array named {}: it holds {}", path, name, contentsText(names));
  return *datum;
}

// What a .pb file for the input holds.
ValueKind protoKindFor(const Model& model, ValueId input) {
  return input && !model.value(input).declared.contained.empty() ? model.value(input).declared.kind : ValueKind::Tensor;
}

NamedData feedsFromFolder(const Model& model, const std::string& path) {
  std::error_code error;
  const fs::path firstSet = fs::path(path) / "test_data_set_0";
  const fs::path folder = fs::is_directory(firstSet, error) ? firstSet : fs::path(path);
  NamedData feeds;
  for (size_t i = 0;; ++i) {
    const std::string file = folder / fmt::format("input_{}.pb", i);
    if (!fs::exists(file, error)) break;
    const ValueId inOrder = i < model.feedInputs().size() ? model.feedInputs()[i] : ValueId{};
    NamedDatum read = orThrow(readDatumProto(file, protoKindFor(model, inOrder)));
    ValueId input = findInput(model, read.name);
    if (!input) input = inOrder;
    if (!input) refuse("{} matches no input: the model takes {}", file, inputNames(model));
    if (!feeds.emplace(model.value(input).name, std::move(read.datum)).second)
      refuse("{} is the second file for {}", file, model.value(input).name);
  }
  if (feeds.empty()) refuse("{} is no test_data_set folder: it has no input_0.pb", path);
  return feeds;
}

// Gives the file's text to `parse`, and names the file in its error.
template <class Parse>
auto parsedFile(const std::string& path, Parse parse) {
  return orThrow(inFile(path, readTextFile(path).and_then(parse)));
}

JsonFeeds jsonFeeds(const Model& model, ValueId input, const std::string& path) {
  return parsedFile(path, [&](std::string_view text) { return parseJsonFeeds(model, input, text); });
}

NamedData feedsFromJson(const Model& model, const std::string& path, OtherNames others) {
  JsonFeeds read = jsonFeeds(model, impliedInput(model, path), path);
  if (others == OtherNames::Keep && (!read.data.empty() || model.feedInputs().empty()))
    addOtherNames(model, read.otherNames, read.data);
  if (!read.data.empty()) return read.data;
  if (read.otherNames.empty()) refuseToChoose(model, path);
  refuseNoMatch(model, path, read.otherNames);
}

// The inputs that the row's cells name, perhaps in another style: "Home town" is home_town.
std::map<size_t, ValueId> inputsByColumn(const Model& model, const CsvCells& cells, size_t row) {
  std::map<std::vector<std::string>, ValueId> byWords;
  for (const ValueId input : model.feedInputs()) byWords.emplace(wordsOf(model.value(input).name), input);
  byWords.erase(std::vector<std::string>());  // Names with no words in them are not alike for that.
  std::map<size_t, ValueId> inputs;
  for (size_t column = 0; column < cells.width(row); ++column) {
    const std::string_view name = cells.cell(row, column);
    if (name.empty() || parseNumber(name)) continue;
    ValueId input = findInput(model, name);
    if (const auto similar = byWords.find(wordsOf(name)); !input && similar != byWords.end()) input = similar->second;
    if (input) inputs[column] = input;
  }
  return inputs;
}

std::string namedColumnsText(const CsvCells& cells, size_t row, const std::map<size_t, ValueId>& inputs) {
  std::vector<std::string> others;
  for (size_t column = 0; column < cells.width(row); ++column) {
    if (!inputs.contains(column)) others.push_back(pythonQuoted(cells.cell(row, column)));
  }
  const std::string text = fmt::format("row {} was taken for the names of the inputs", cells.rowNumber(row));
  return others.empty() ? text : fmt::format("{}; no input is named {}", text, listed(others, "or"));
}

// Models of tables often have an input for each column, named in a row near the top.
NamedData feedsFromColumns(const Model& model, const std::string& path, const FeedNotice& notice) {
  constexpr size_t titleRows = 8;
  const CsvCells cells = parsedFile(path, CsvCells::parse);
  for (size_t row = 0; row < std::min(titleRows, cells.rows()); ++row) {
    const std::map<size_t, ValueId> inputs = inputsByColumn(model, cells, row);
    if (inputs.empty()) continue;
    std::vector<CsvColumn> columns;
    for (const auto& [index, input] : inputs) columns.push_back({index, elementTypeFor(fedType(model, input))});
    const std::vector<Tensor> tensors = orThrow(inFile(path, csvColumns(cells, row, columns)));
    NamedData feeds;
    for (const auto& [index, input] : inputs) {
      if (!feeds.emplace(model.value(input).name, shapedLike(tensors[feeds.size()], fedType(model, input))).second)
        refuse("{}: two columns are named {}", path, cells.cell(row, index));
    }
    if (notice) notice(fmt::format("{}: {}", path, namedColumnsText(cells, row, inputs)));
    return feeds;
  }
  refuseToChoose(model, path);
}

Datum feedFromCsv(const Model& model, ValueId input, const std::string& path, const FeedNotice& notice) {
  const DeclaredType& type = fedType(model, input);
  if (!type.contained.empty()) refuse("{}: a table cannot hold a {}; use JSON", path, declaredTypeText(type));
  const CsvCells cells = parsedFile(path, CsvCells::parse);
  const ElementType element = elementTypeFor(type);
  // Above strings, a heading can be told from a value only by being the input's name.
  const std::optional<Pattern> pattern = patternOf(type);
  const bool hasStringRows = element == ElementType::String && cells.rows() > 1;
  const bool isLoneColumn = hasStringRows && cells.width(0) == 1;
  if (isLoneColumn || (hasStringRows && pattern && (pattern->size() <= 1 || pattern->back() == 1))) {
    for (const auto& [column, named] : inputsByColumn(model, cells, 0)) {
      if (named != input) continue;
      const Tensor strings = orThrow(inFile(path, csvColumns(cells, 0, {{column, element}})))[0];
      if (notice)
        notice(fmt::format("{}: row {} was taken for a heading, and the column {} was fed", path, cells.rowNumber(0),
                           pythonQuoted(cells.cell(0, column))));
      return shapedLike(strings, type);
    }
  }
  const Tensor table = orThrow(inFile(path, csvTable(cells, element)));
  std::string heading = csvHeadingText(cells, element);
  if (isLoneColumn) heading += fmt::format("; if it is one, delete it or change it to {}", model.value(input).name);
  if (notice && !heading.empty()) notice(fmt::format("{}: {}", path, heading));
  return shapedLike(table, type);
}

Datum feedFor(const Model& model, ValueId input, const std::string& path, const FeedNotice& notice) {
  const std::string& name = model.value(input).name;
  const auto pick = [&](const NamedData& feeds) {
    if (!feeds.contains(name)) refuse("{} has no values for {}", path, name);
    return feeds.at(name);
  };
  const ElementType element = fedType(model, input).element;
  switch (formatOf(path)) {
    case Format::Folder: return pick(feedsFromFolder(model, path));
    case Format::Npz: return feedFromNpz(model, input, path);
    case Format::Npy: return asSaved(orThrow(readNpy(path, element)), element);
    case Format::Proto: return orThrow(readDatumProto(path, protoKindFor(model, input))).datum;
    case Format::Json: return pick(jsonFeeds(model, input, path).data);
    case Format::Csv: break;
  }
  return feedFromCsv(model, input, path, notice);
}

NamedData feedsIn(const Model& model, const std::string& path, const FeedNotice& notice, OtherNames others) {
  const Format format = formatOf(path);
  if (format == Format::Folder) return feedsFromFolder(model, path);
  if (format == Format::Npz) return feedsFromNpz(model, path, others);
  if (format == Format::Json) return feedsFromJson(model, path, others);
  if (const ValueId input = impliedInput(model, path))
    return {{model.value(input).name, feedFor(model, input, path, notice)}};
  if (format == Format::Csv) return feedsFromColumns(model, path, notice);

  const NamedDatum read =
      format == Format::Proto ? orThrow(readDatumProto(path)) : NamedDatum{{}, orThrow(readNpy(path))};
  ValueId input = findInput(model, read.name);
  if (!input) input = onlyInputThatFits(model, read.datum);
  if (!input) refuseToChoose(model, path);
  return {{model.value(input).name, read.datum}};
}

}  // namespace

Result<NamedData> readFeeds(const Model& model, const std::string& path, const FeedNotice& notice, OtherNames others) {
  return guarded([&] { return feedsIn(model, path, notice, others); });
}

Result<Datum> readFeed(const Model& model, ValueId input, const std::string& path, const FeedNotice& notice) {
  return guarded([&] { return feedFor(model, input, path, notice); });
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
