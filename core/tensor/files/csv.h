#pragma once

#include "core/tensor/files/csv_cells.h"
#include "core/tensor/tensor.h"

namespace onnxscope {

// The table as [rows, columns]. Titles and column names above numbers are left out, and so is pandas's index.
// Whatever could be read in two ways is an error that names the cell.
Result<Tensor> csvTable(const CsvCells& cells, ElementType type);

// What csvTable made of the top of a file that it read: 'row 1 ("age") was taken for a heading and left out'.
// Empty if the first row is plainly values.
std::string csvHeadingText(const CsvCells& cells, ElementType type);

struct CsvColumn {
  size_t index = 0;
  ElementType type = ElementType::Undefined;
};

// The cells below row `heading`, as [rows, 1] for each column.
Result<std::vector<Tensor>> csvColumns(const CsvCells& cells, size_t heading, const std::vector<CsvColumn>& columns);

// The last axis runs along the rows; a vector is one column.
Result<> writeCsv(const std::string& path, const Tensor& tensor);
// One element as a cell. A string is quoted, and one that a spreadsheet would run as a formula gets a ' before it.
std::string csvCell(const Tensor& tensor, int64_t index);

}  // namespace onnxscope
