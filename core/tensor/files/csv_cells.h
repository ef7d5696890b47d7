#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/base/result.h"

namespace onnxscope {

// The cells of a CSV file, without blank rows and without the empty cells that end a row.
class CsvCells {
 public:
  // Finds the separator: a tab, a semicolon, a comma or, between numbers, spaces.
  static Result<CsvCells> parse(std::string_view text);

  size_t rows() const { return rows_.size(); }
  size_t width(size_t row) const { return rows_[row].width; }
  // Without the spaces around it, unless they are quoted. Empty past the end of the row.
  std::string_view cell(size_t row, size_t column) const;
  // With those spaces, as Python's csv and pandas read a string.
  std::string_view verbatim(size_t row, size_t column) const;
  // As a spreadsheet numbers it.
  int rowNumber(size_t row) const { return rows_[row].number; }

 private:
  struct Builder;
  struct Row {
    uint32_t firstCell = 0;
    uint32_t width = 0;
    int number = 0;
  };

  enum class Spaces { Trim, Keep };

  static Result<CsvCells> split(std::string_view text, char separator, Spaces spaces);

  // All cells in one string, since a string each would take many times the size of the file.
  std::string text_;
  std::vector<uint32_t> starts_{0};
  std::vector<Row> rows_;
  std::shared_ptr<const CsvCells> withSpaces_;  // Null if no cell has any around it.
};

}  // namespace onnxscope
