#include "core/tensor/files/csv_cells.h"

#include <csv.h>

#include <algorithm>
#include <utility>

#include "core/tensor/exact.h"

namespace onnxscope {
namespace {

constexpr std::string_view lineEnds = "\r\n";
constexpr std::string_view blanks = " \t";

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
  // Excel's own way to state the separator.
  const bool isStated = text.starts_with("sep=") && text.size() > 4;
  const char separator = isStated ? text[4] : separatorOf(text);
  if (isStated) text.remove_prefix(5);
  Result<CsvCells> cells = split(text, separator, Spaces::Trim);
  if (!cells || separator == ' ' || text.find_first_of(separator == '\t' ? " " : blanks) == std::string_view::npos)
    return cells;
  Result<CsvCells> withSpaces = split(text, separator, Spaces::Keep);
  if (withSpaces && withSpaces->text_ != cells->text_)
    cells->withSpaces_ = std::make_shared<CsvCells>(*std::move(withSpaces));
  return cells;
}

Result<CsvCells> CsvCells::split(std::string_view text, char separator, Spaces spaces) {
  Builder builder{.separator = separator};
  csv_parser parser{};
  // Where spaces count, a quotation mark after one is no longer at the start of its cell.
  csv_init(&parser, CSV_REPALL_NL | (spaces == Spaces::Trim ? CSV_STRICT | CSV_STRICT_FINI : 0));
  if (spaces == Spaces::Keep) csv_set_space_func(&parser, [](unsigned char) { return 0; });
  csv_set_delim(&parser, separator);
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

std::string_view CsvCells::verbatim(size_t row, size_t column) const {
  const std::string_view trimmed = cell(row, column);
  if (!withSpaces_) return trimmed;
  const std::vector<Row>& rows = withSpaces_->rows_;
  const auto same = std::ranges::lower_bound(rows, rowNumber(row), {}, &Row::number);
  if (same == rows.end()) return trimmed;
  const std::string_view padded = withSpaces_->cell(same - rows.begin(), column);
  // Spaces outside a cell's quotation marks are no part of it.
  const size_t start = std::min(padded.find_first_not_of(blanks), padded.size());
  return padded.substr(start, padded.find_last_not_of(blanks) + 1 - start) == trimmed ? padded : trimmed;
}

}  // namespace onnxscope
