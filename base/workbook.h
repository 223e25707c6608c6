// Reads the sheets of an .xlsx workbook as CSV.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct zip;

namespace berth {

// Of all that is unpacked from one workbook, and again of each sheet as CSV.
inline constexpr std::size_t kMaxWorkbookBytes = std::size_t{128} << 20;

inline bool is_workbook(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

// Every failure is an Error.
class Workbook {
 public:
  // `bytes` must outlive it.
  explicit Workbook(std::string_view bytes, std::size_t most_bytes = kMaxWorkbookBytes);

  [[nodiscard]] const std::vector<std::string>& sheet_names() const { return sheet_names_; }
  // A row of the sheet is on the line of the same number. A cell gives its value, not the way in which it is shown.
  std::string sheet_as_csv(std::size_t sheet);

 private:
  std::string unpack(const std::string& part);

  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::size_t most_bytes_;
  std::size_t unpacked_bytes_ = 0;
  std::vector<std::string> sheet_names_;
  std::vector<std::string> sheet_parts_;
  std::vector<std::string> shared_texts_;
};

}  // namespace berth
