#pragma once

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
  // Empty past the end of the row.
  std::string_view cell(size_t row, size_t column) const;
  // As a spreadsheet numbers it.
  int rowNumber(size_t row) const { return rows_[row].number; }

 private:
  struct Builder;
  struct Row {
    uint32_t firstCell = 0;
    uint32_t width = 0;
    int number = 0;
  };

  // All cells in one string, since a string each would take many times the size of the file.
  std::string text_;
  std::vector<uint32_t> starts_{0};
  std::vector<Row> rows_;
};

}  // namespace onnxscope
