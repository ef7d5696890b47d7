#include "core/tensor/files/csv.h"

#include <csv.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>

#include "core/base/text.h"
#include "core/platform/atomic_file.h"
#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

// From this row to the last.
struct Region {
  size_t row = 0;
  size_t column = 0;
  size_t width = 0;
};

bool has(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

std::string withDecimalPoint(std::string_view cell) {
  std::string text(cell);
  std::ranges::replace(text, ',', '.');
  return text;
}

bool isNumber(std::string_view cell) { return parseNumber(withDecimalPoint(cell)).has_value(); }

// "1,25" and "0,125" can only be decimals; "1,250" may be a thousand and more.
bool provesDecimalComma(std::string_view cell) {
  const size_t comma = cell.find(',');
  if (comma == std::string_view::npos || !isNumber(cell)) return false;
  const std::string_view whole = cell.substr(0, comma).substr(cell.starts_with('-') ? 1 : 0);
  return cell.size() - comma != 4 || whole.empty() || whole.size() > 3 || whole == "0";
}

// A number, or something in the place of one, which must not be passed over as a column's name.
bool standsForValue(std::string_view cell) {
  constexpr std::array missing{"n/a", "na", "null", "none", "-", "?"};
  const std::string text(cell);
  const bool isSpreadsheetError =
      text.size() > 1 && text[0] == '#' && std::isupper(static_cast<unsigned char>(text[1]));
  const bool hasDigit = text.find_first_of("0123456789") != std::string::npos;
  const bool hasLetter = std::ranges::any_of(text, [](unsigned char c) { return std::isalpha(c) || c >= 0xe3; });
  const bool hasFullWidthDigit = text.find("\xef\xbc") != std::string::npos && text.size() >= 3 &&
                                 (static_cast<unsigned char>(text.back()) & 0xf0) == 0x90;
  return isNumber(cell) || isSpreadsheetError || (hasDigit && !hasLetter) || hasFullWidthDigit ||
         std::ranges::any_of(missing, [&](const char* word) { return strcasecmp(word, text.c_str()) == 0; });
}

bool hasNumberAsWord(std::string_view cell) {
  return isNumber(cell.substr(0, cell.find(' '))) || isNumber(cell.substr(cell.rfind(' ') + 1));
}

template <class Test>
bool anyCell(const CsvCells& cells, size_t row, Test test) {
  for (size_t column = 0; column < cells.width(row); ++column) {
    if (test(cells.cell(row, column))) return true;
  }
  return false;
}

// As np.savetxt writes its header.
bool isComment(const CsvCells& cells, size_t row) {
  return cells.cell(row, 0) == "#" || cells.cell(row, 0).starts_with("# ");
}

// A title, a line of details such as "Exported, 2025", or the names or units of the columns.
bool isHeading(const CsvCells& cells, size_t row, size_t tableWidth) {
  const std::string_view first = cells.cell(row, 0);
  if (isComment(cells, row)) return true;
  if (first.empty() && cells.width(row) == 1) return false;
  const bool standsApart = row + 1 < cells.rows() && (cells.rowNumber(row + 1) > cells.rowNumber(row) + 1 ||
                                                      !standsForValue(cells.cell(row + 1, 0)));
  if (anyCell(cells, row, standsForValue)) {
    return standsApart && cells.width(row) < tableWidth && !first.empty() && !standsForValue(first);
  }
  // "about 0.5" above a column of numbers is more likely one of them than their name.
  return standsApart || cells.width(row) != tableWidth || anyCell(cells, row, std::not_fn(hasNumberAsWord));
}

// pandas names columns 0, 1, 2 when they have no names.
bool countsFromZero(const CsvCells& cells, size_t row, size_t from) {
  for (size_t column = from; column < cells.width(row); ++column) {
    if (cells.cell(row, column) != std::to_string(column - from)) return false;
  }
  return true;
}

bool restIsWrittenAsFloats(const CsvCells& cells, size_t firstRow) {
  for (size_t row = firstRow; row < cells.rows(); ++row) {
    if (anyCell(cells, row, [](std::string_view cell) { return cell.find_first_of(".e") == std::string_view::npos; })) {
      return false;
    }
  }
  return firstRow < cells.rows();
}

// pandas and R leave the first name empty, above row labels that count up.
bool hasIndexColumn(const CsvCells& cells, size_t names) {
  if (cells.width(names) < 2 || !cells.cell(names, 0).empty() || names + 1 >= cells.rows()) return false;
  const size_t start = cells.cell(names + 1, 0) == "1" ? 1 : 0;
  for (size_t row = names + 1; row < cells.rows(); ++row) {
    if (cells.cell(row, 0) != std::to_string(row - names - 1 + start)) return false;
  }
  return true;
}

Result<Region> findNumbers(const CsvCells& cells) {
  const size_t last = cells.rows() - 1;
  Region region;
  while (region.row <= last && isHeading(cells, region.row, cells.width(last))) ++region.row;
  if (region.row > last)
    return fail("it has no rows of numbers, only text such as {}", pythonQuoted(cells.cell(last, 0).substr(0, 40)));
  if (countsFromZero(cells, region.row, 1) && hasIndexColumn(cells, region.row)) ++region.row;
  if (region.row > 0 && hasIndexColumn(cells, region.row - 1)) {
    region.column = 1;
  } else if (region.row == 0 && countsFromZero(cells, 0, 0) && restIsWrittenAsFloats(cells, 1)) {
    return fail("row {} counts from 0, so it may be pandas's column names: delete it, or write 0.0 if it holds values",
                cells.rowNumber(0));
  } else if (region.row > 0 && cells.cell(region.row - 1, 0).empty() &&
             cells.width(region.row - 1) == cells.width(last) && cells.width(last) > 1 &&
             (region.row == 1 || cells.cell(region.row - 2, 0).empty())) {
    return fail("column 1 has no name, so it may hold row labels: delete it, or name it if it holds values");
  }
  return region;
}

bool usesDecimalComma(const CsvCells& cells, size_t firstRow) {
  for (size_t row = firstRow; row < cells.rows(); ++row) {
    if (anyCell(cells, row, provesDecimalComma)) return true;
  }
  return false;
}

Result<> setCell(Tensor& tensor, int64_t index, std::string_view cell, bool decimalComma) {
  if (tensor.type() == ElementType::String) return setElement(tensor, index, cell);
  const bool mayGroupDigits = has(cell, decimalComma ? '.' : ',');
  if (mayGroupDigits && cell.find_first_not_of("0123456789.,+-") == std::string_view::npos) {
    return fail(
        "the {} in {} may mark thousands or decimals; save the numbers with no thousands separators and one "
        "kind of decimal mark",
        decimalComma ? "point" : "comma", pythonQuoted(cell));
  }
  return decimalComma && isNumber(cell) ? setElement(tensor, index, withDecimalPoint(cell))
                                        : setElement(tensor, index, cell);
}

bool holdsOnlyText(const CsvCells& cells, size_t firstRow, size_t column) {
  for (size_t row = firstRow; row < cells.rows(); ++row) {
    if (cells.cell(row, column).empty() || standsForValue(cells.cell(row, column))) return false;
  }
  return cells.rows() - firstRow > 1;
}

// A spreadsheet saves the empty cell of a lone column as a blank row. One after every row is only double spacing.
Result<> checkNoneMissing(const CsvCells& cells, size_t firstRow) {
  const auto gapAbove = [&](size_t row) { return cells.rowNumber(row) - cells.rowNumber(row - 1) - 1; };
  const bool isDoubleSpaced = cells.rows() > firstRow + 2 && gapAbove(firstRow + 1) == 1 && gapAbove(firstRow + 2) == 1;
  for (size_t row = firstRow + 1; row < cells.rows(); ++row) {
    if (gapAbove(row) != (isDoubleSpaced ? 1 : 0)) {
      const size_t after = gapAbove(row) > 0 ? row - 1 : firstRow;
      return fail("row {} is blank, which in a single column may be a missing value: delete it, or fill it in",
                  cells.rowNumber(after) + 1);
    }
  }
  return {};
}

Result<Tensor> readRegion(const CsvCells& cells, Region region, ElementType type, bool decimalComma) {
  auto tensor =
      Tensor::allocate(type, {static_cast<int64_t>(cells.rows() - region.row), static_cast<int64_t>(region.width)});
  int64_t index = 0;
  for (size_t row = region.row; tensor && row < cells.rows(); ++row) {
    for (size_t column = region.column; column < region.column + region.width; ++column) {
      const std::string_view cell = type == ElementType::String ? cells.verbatim(row, column) : cells.cell(row, column);
      if (const auto set = setCell(*tensor, index++, cell, decimalComma); !set) {
        if (type != ElementType::String && holdsOnlyText(cells, region.row, column)) {
          return fail("column {} holds text, and the input takes numbers; delete that column", column + 1);
        }
        return fail("row {}, column {}: {}", cells.rowNumber(row), column + 1, set.error().message);
      }
    }
  }
  return tensor;
}

// 'row 1 ("income", "age")'.
std::string rowText(const CsvCells& cells, size_t row) {
  constexpr size_t mostCells = 4;
  std::vector<std::string> quoted;
  for (size_t column = 0; column < std::min(cells.width(row), mostCells); ++column)
    quoted.push_back(pythonQuoted(cells.cell(row, column).substr(0, 40)));
  if (cells.width(row) > mostCells) quoted.emplace_back("…");
  return fmt::format("row {} ({})", cells.rowNumber(row), joined(quoted));
}

}  // namespace

std::string csvHeadingText(const CsvCells& cells, ElementType type) {
  if (cells.rows() < 2) return {};
  if (type == ElementType::String) return rowText(cells, 0) + " was fed as values, not taken for a heading";
  const Result<Region> region = findNumbers(cells);
  if (!region || region->row == 0) return {};
  const size_t last = region->row - 1;
  std::string text =
      rowText(cells, last) + (last == 0 ? " was" : " and the rows above it were") + " taken for a heading and left out";
  if (region->column > 0) text += ", like column 1, which counts the rows";
  if (cells.width(region->row) > region->column + 1) text += "; the columns are fed in the order of the file";
  return text;
}

Result<Tensor> csvTable(const CsvCells& cells, ElementType type) {
  if (cells.rows() == 0) return fail("it has no values");
  if (cells.cell(cells.rows() - 1, 0) == "```") return fail("it is inside a Markdown code fence; delete the ``` lines");
  auto region = type == ElementType::String ? Region{} : findNumbers(cells);
  if (!region) return fail(region.error());
  const size_t width = cells.width(region->row);
  for (size_t row = region->row; row < cells.rows(); ++row) {
    if (cells.width(row) != width) {
      return fail("row {} has {}, but row {} has {}", cells.rowNumber(region->row),
                  counted(static_cast<int64_t>(width), "value"), cells.rowNumber(row), cells.width(row));
    }
  }
  if (region->row > 0 && cells.width(region->row - 1) > width && width > 1 && !isComment(cells, region->row - 1) &&
      cells.rowNumber(region->row - 1) + 1 == cells.rowNumber(region->row)) {
    return fail("column {} has a name but no values", width + 1);
  }
  region->width = width - region->column;
  if (const auto whole = width == 1 ? checkNoneMissing(cells, region->row) : Result<>(); !whole)
    return fail(whole.error());
  return readRegion(cells, *region, type, usesDecimalComma(cells, region->row));
}

Result<std::vector<Tensor>> csvColumns(const CsvCells& cells, size_t heading, const std::vector<CsvColumn>& columns) {
  if (heading + 1 >= cells.rows()) return fail("it has column names but no values");
  for (size_t row = heading + 1; row < cells.rows(); ++row) {
    if (cells.width(row) > cells.width(heading))
      return fail("row {} has more values than there are names", cells.rowNumber(row));
  }
  if (const auto whole = cells.width(heading) == 1 ? checkNoneMissing(cells, heading + 1) : Result<>(); !whole)
    return fail(whole.error());
  const bool decimalComma = usesDecimalComma(cells, heading + 1);
  std::vector<Tensor> tensors;
  for (const auto& [index, type] : columns) {
    auto tensor = readRegion(cells, {.row = heading + 1, .column = index, .width = 1}, type, decimalComma);
    if (!tensor) return fail(tensor.error());
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}

std::string csvCell(const Tensor& tensor, int64_t index) {
  std::string text = tensor.text(index);
  // As Python writes it, so that a row of 0, 1, 2 is not taken for the names of the columns.
  if (isFloating(tensor.type()) && text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  if (tensor.type() != ElementType::String) return text;
  if (text.find_first_of("=+-@\t\r") == 0 && !parseNumber(text)) text.insert(0, 1, '\'');
  std::string quoted(2 * text.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), text.data(), text.size()));
  return quoted;
}

Result<> writeCsv(const std::string& path, const Tensor& tensor) {
  auto file = AtomicFile::create(path);
  if (!file) return fail(file.error());
  const int64_t width = tensor.rank() < 2 ? 1 : tensor.dims().back();
  std::string pending;
  for (int64_t i = 0; i < tensor.count(); ++i) {
    pending.append(csvCell(tensor, i)).push_back((i + 1) % width == 0 ? '\n' : ',');
    if (pending.size() < (1 << 20) && i + 1 < tensor.count()) continue;
    if (auto written = file->write(pending); !written) return written;
    pending.clear();
  }
  return file->commit();
}

}  // namespace onnxscope
