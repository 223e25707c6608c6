#include "base/encoding.h"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <limits>
#include <span>

#include "base/error.h"

namespace berth {
namespace {

constexpr char kControlZ = '\x1A';

// ICU's guesses among 8-bit encodings would turn some good UTF-8 into Latin-1, so only its UTF-16 is believed.
const char* encoding_of(std::string_view bytes) {
  constexpr int kLeastConfidence = 30;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<int>(std::min<std::size_t>(bytes.size(), 32)), &status);
  int count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const char* name = ucsdet_getName(match, &status);
    if (std::string_view(name).starts_with("UTF-16") && ucsdet_getConfidence(match, &status) >= kLeastConfidence)
      return name;
  }
  return "UTF-8";
}

// ICU calls it with each run of bytes that is not UTF-8. Excel on Windows saves such.
void read_as_windows_1252(const void* /*context*/, UConverterToUnicodeArgs* output, const char* bytes, int count,
                          UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  const icu::UnicodeString text(bytes, count, "windows-1252");
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(output, text.getBuffer(), text.length(), 0, status);
}

icu::UnicodeString to_unicode(std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<int>::max() / 4) fail(Fault::kTooLarge, "a text may have 512 MiB at most");
  const std::string_view encoding = encoding_of(bytes);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.data(), &status));  // NOLINT: it ends in a NUL.
  if (encoding == "UTF-8") {
    ucnv_setToUCallBack(converter.getAlias(), read_as_windows_1252, nullptr, nullptr, nullptr, &status);
  }
  icu::UnicodeString text(bytes.data(), static_cast<int>(bytes.size()), converter.getAlias(), status);
  if (U_FAILURE(status) != 0) throw std::bad_alloc();
  return text;
}

// Emoji and some scripts are spelled with joiners, so those stay after a letter beyond ASCII.
bool is_invisible(char16_t unit, char16_t previous) {
  if (unit == 0x200C || unit == 0x200D) return previous < 0x80;
  return (unit >= 0x200B && unit <= 0x200F) || unit == 0x2060 || unit == 0xFEFF;
}

// Returns the new length.
int make_plain(char16_t* text, int length) {
  int kept = 0;
  int carriage_returns = 0;
  for (int at = 0; at < length; ++at) {
    const char16_t unit = text[at];
    // "\r\r\n" is one ending too: it comes of writing "\r\n" to a file in text mode on Windows.
    if (unit == '\n') kept -= carriage_returns;
    carriage_returns = unit == '\r' ? carriage_returns + 1 : 0;
    if (unit < 0x80) {
      text[kept++] = unit == '\r' ? u'\n' : unit;
    } else if (!is_invisible(unit, kept > 0 ? text[kept - 1] : u' ')) {
      text[kept++] = u_charType(unit) == U_SPACE_SEPARATOR ? u' ' : unit;
    }
  }
  return kept;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  if (bytes.size() % 2 == 1 && bytes.back() == kControlZ) bytes.remove_suffix(1);  // Half a unit of UTF-16.
  icu::UnicodeString units = to_unicode(bytes);
  const int length = units.length();
  units.releaseBuffer(make_plain(units.getBuffer(length), length));
  std::string text;
  units.toUTF8String(text);
  const auto last = text.find_last_not_of('\n');
  if (last != std::string::npos && text[last] == kControlZ) text.resize(last);
  return text;
}

}  // namespace berth
