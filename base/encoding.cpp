#include "base/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <boost/algorithm/string/replace.hpp>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace berth {

std::string decode_text(std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<int>::max() / 4) fail(Fault::kTooLarge, "a text may have 512 MiB at most");
  const int size = static_cast<int>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, nullptr, &status);  // NOLINT: it has the size.
  // Excel's plain "CSV" has no mark, and is not UTF-8.
  if (encoding == nullptr) encoding = is_utf8(bytes) ? "UTF-8" : "windows-1252";
  std::string decoded;
  icu::UnicodeString(bytes.data(), size, encoding).toUTF8String(decoded);  // NOLINT: it has the size.
  for (const auto& [written, plain] : {std::pair("\r\r\n", "\n"),
                                       {"\r\n", "\n"},
                                       {"\r", "\n"},
                                       {"\uFEFF", ""},
                                       {"\u200B", ""},
                                       {"\u00A0", " "},
                                       {"\u202F", " "},
                                       {"\x1A", ""}})
    boost::replace_all(decoded, written, plain);
  return decoded;
}

}  // namespace berth
