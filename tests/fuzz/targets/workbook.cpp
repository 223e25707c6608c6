// Workbooks, whole and as the XML of their parts.
#include "base/workbook.h"

#include <zip.h>

#include <array>

#include "service/input/node_csv.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

void whole_workbook(std::string_view input) {
  constexpr std::size_t kMostBytes = 1 << 20;
  Workbook book(input, kMostBytes);
  for (std::size_t at = 0; at < book.sheet_names().size(); ++at) {
    const std::string csv = book.sheet_as_csv(at);
    require(csv.size() <= kMostBytes, "a sheet keeps to the limit");
    unless_refused([&] { return read_fleet_csv(csv); });
  }
}

// A changed byte fails an archive's checksum, so this packs the input's lines as the parts.
void parts_of_a_workbook(std::string_view input) {
  constexpr std::array kParts{"xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/texts.xml", "xl/sheet.xml"};
  zip_source_t* buffer = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(buffer);
  zip_t* archive = zip_open_from_source(buffer, ZIP_TRUNCATE, nullptr);
  for (const char* part : kParts) {
    const std::string_view xml = take_until(input, '\n');
    zip_file_add(archive, part, zip_source_buffer(archive, xml.data(), xml.size(), 0), 0);  // NOLINT: it has the size.
  }
  zip_close(archive);
  std::string bytes(1 << 16, '\0');
  zip_source_open(buffer);
  bytes.resize(zip_source_read(buffer, bytes.data(), bytes.size()));
  zip_source_close(buffer);
  zip_source_free(buffer);
  whole_workbook(bytes);
}

}  // namespace

void workbook(std::string_view input) { pick(input, {whole_workbook, parts_of_a_workbook}); }

}  // namespace berth::fuzz
