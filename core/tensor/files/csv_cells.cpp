#include "core/tensor/files/csv_cells.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

constexpr std::string_view lineEnds = "\r\n";

std::string unquotedPart(std::string_view line) {
  std::string outside;
  bool quoted = false;
  for (const char c : line) {
    quoted ^= c == '"';
    if (!quoted) outside += c;
  }
  return outside;
}

// Titles and comments come first and may hold anything, so the last line decides.
char separatorOf(std::string_view text) {
  const size_t last = text.find_last_not_of(" \t\r\n,;");
  if (last == std::string_view::npos) return ',';
  text.remove_prefix(text.find_last_of(lineEnds, last) + 1);
  const std::string line = unquotedPart(text.substr(0, text.find_first_of(lineEnds)));
  const size_t start = std::min(line.find_first_not_of(" \t"), line.size());
  const std::string_view inner = std::string_view(line).substr(start, line.find_last_not_of(" \t") + 1 - start);
  if (inner.find(';') != std::string_view::npos && inner.find('\t') == std::string_view::npos) return ';';
  if (inner.find('\t') != std::string_view::npos && inner.find(",\t") == std::string_view::npos) return '\t';
  if (inner.find(',') != std::string_view::npos) return ',';
  const size_t space = inner.find(' ');
  const bool betweenNumbers = space != std::string_view::npos && parseNumber(inner.substr(0, space)) &&
                              parseNumber(inner.substr(inner.rfind(' ') + 1));
  return betweenNumbers ? ' ' : ',';
}

}  // namespace

struct CsvCells::Builder {
  CsvCells cells;
  char separator = ',';
  Row row{.number = 1};
  int previousEnd = 0;

  static void addCell(void* bytes, size_t size, void* self) {
    auto& [cells, separator, row, previousEnd] = *static_cast<Builder*>(self);
    previousEnd = 0;
    if (size == 0 && separator == ' ') return;
    if (size > 0) cells.text_.append(static_cast<const char*>(bytes), size);
    cells.starts_.push_back(cells.text_.size());
    if (size > 0) row.width = cells.starts_.size() - 1 - row.firstCell;
  }

  static void endRow(int end, void* self) {
    auto& [cells, separator, row, previousEnd] = *static_cast<Builder*>(self);
    if (std::exchange(previousEnd, end) == '\r' && end == '\n') return;
    // A lone "" is how a file of one column tells a missing value from a blank row.
    if (cells.starts_.size() == row.firstCell + 2) row.width = 1;
    if (row.width > 0) cells.rows_.push_back(row);
    cells.starts_.resize(row.firstCell + row.width + 1);
    row = {.firstCell = row.firstCell + row.width, .number = row.number + 1};
  }
};

Result<CsvCells> CsvCells::parse(std::string_view text) {
  Builder builder;
  // Excel's own way to state the separator.
  if (text.starts_with("sep=") && text.size() > 4) {
    builder.separator = text[4];
    text.remove_prefix(5);
  } else {
    builder.separator = separatorOf(text);
  }
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
  csv_set_delim(&parser, builder.separator);
  csv_set_blk_size(&parser, 1 << 20);
  const bool parsed =
      csv_parse(&parser, text.data(), text.size(), Builder::addCell, Builder::endRow, &builder) == text.size() &&
      csv_fini(&parser, Builder::addCell, Builder::endRow, &builder) == 0;
  csv_free(&parser);
  if (!parsed) return fail("row {}: a quotation mark is misplaced or never closed", builder.row.number);
  CsvCells& cells = builder.cells;
  if (std::ranges::any_of(cells.rows_, [](const Row& row) { return row.width > 1; })) {
    std::erase_if(cells.rows_, [&](const Row& row) {
      return cells.starts_[row.firstCell] == cells.starts_[row.firstCell + row.width];
    });
  }
  return std::move(cells);
}

std::string_view CsvCells::cell(size_t row, size_t column) const {
  if (column >= width(row)) return {};
  const size_t index = rows_[row].firstCell + column;
  return std::string_view(text_).substr(starts_[index], starts_[index + 1] - starts_[index]);
}

}  // namespace onnxscope
