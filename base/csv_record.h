// Splits one record of CSV into cells, through libcsv.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

inline constexpr std::size_t kMaxCsvColumns = 4096;

struct CsvRecord {
  enum class Flaw : std::uint8_t { kNone, kUnclosedQuote, kTextAfterQuote, kTooWide };

  Flaw flaw = Flaw::kNone;
  // What it took of the text. A quoted cell may hold line ends.
  std::size_t bytes = 0;
  std::size_t lines = 0;
};

// Reads the record that starts `text` into `cells`, unquoted and trimmed. Lines end in "\n".
CsvRecord split_record(std::string_view text, char separator, std::vector<std::string>& cells);

}  // namespace berth
