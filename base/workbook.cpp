#include "base/workbook.h"

#include <zip.h>

#include <algorithm>
#include <functional>
#include <map>
#include <pugixml.hpp>
#include <utility>

#include "base/csv_record.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::size_t kMostElementBytes = std::size_t{1} << 20;
constexpr std::size_t kMostSheets = 1024;
constexpr std::size_t kMostSharedTexts = 4'000'000;
constexpr std::int64_t kMostSheetRows = std::int64_t{1} << 20;

// Some programs write every element with the prefix of a namespace.
std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

// A tree takes many times the memory of its text, so each element of that name is parsed on its own.
void for_each_element(std::string_view xml, std::string_view name, const std::function<void(pugi::xml_node)>& visit) {
  pugi::xml_document document;
  for (std::size_t at = xml.find('<'); at != std::string_view::npos; at = xml.find('<', at + 1)) {
    const std::string_view rest = xml.substr(at, kMostElementBytes);
    const std::string_view tag = rest.substr(1, rest.find_first_of(" \t\r\n/<>", 1) - 1);
    if (local_name(tag) != name) continue;
    std::size_t end = rest.find('>');
    if (end != std::string_view::npos && rest[end - 1] != '/')
      end = rest.find('>', rest.find(fmt::format("</{}", tag)));
    if (end == std::string_view::npos ||
        !document.load_buffer(rest.data(), end + 1,
                              pugi::parse_default | pugi::parse_ws_pcdata_single,  // NOLINT: sized.
                              pugi::encoding_utf8))
      invalid("the workbook is damaged: an element {} is not XML, or has over 1 MiB", quote(name));
    visit(document.first_child());
    at += end;
  }
}

// Of a value, a text, or a text in runs of several styles. It leaves out formulas and phonetic hints.
std::string text_in(pugi::xml_node element) {
  std::string text;
  std::vector<pugi::xml_node> open{element.first_child()};
  while (!open.empty()) {
    const pugi::xml_node node = std::exchange(open.back(), open.back().next_sibling());
    const std::string_view name = local_name(node.name());
    if (node.empty()) open.pop_back();
    if (name == "v" || name == "t") text += node.child_value();
    if (name == "is" || name == "r") open.push_back(node.first_child());
  }
  return text;
}

std::string value_of(pugi::xml_node cell, const std::vector<std::string>& shared_texts) {
  const std::string_view type = cell.attribute("t").value();
  std::string text = text_in(cell);
  if (type == "b") return text == "1" ? "True" : "False";
  if (type != "s" || text.empty()) return text;
  const std::int64_t index = parse_integer(text).value_or(-1);
  if (index < 0 || index >= std::ssize(shared_texts)) invalid("the workbook is damaged: a cell's text is missing");
  return shared_texts[index];
}

// From 1, for a reference such as AB12; 0 if there is none.
std::size_t column_of(std::string_view reference) {
  std::size_t column = 0;
  for (const char letter : reference.substr(0, 3)) {
    if (letter >= 'A' && letter <= 'Z') column = (column * 26) + (letter - 'A' + 1);
  }
  return column;
}

void append_quoted(std::string& csv, std::string_view text) {
  csv += '"';
  for (const char c : text) csv.append(c == '"' ? 2 : 1, c == '\n' || c == '\r' ? ' ' : c);
  csv += '"';
}

zip* open_archive(std::string_view bytes) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);  // NOLINT: it has the size.
  zip* archive = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr;
  if (archive != nullptr) return archive;
  zip_source_free(source);
  invalid("the workbook is damaged or cut short");
}

}  // namespace

Workbook::Workbook(std::string_view bytes, std::size_t most_bytes)
    : archive_(open_archive(bytes), zip_discard), most_bytes_(most_bytes) {
  std::map<std::string, std::string> parts;
  std::string shared_part;
  for_each_element(unpack("xl/_rels/workbook.xml.rels"), "Relationship", [&](pugi::xml_node relation) {
    const std::string target = relation.attribute("Target").value();
    const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    const std::string_view type = relation.attribute("Type").value();
    if (type.ends_with("/sharedStrings")) shared_part = part;
    if (type.ends_with("/worksheet")) parts[relation.attribute("Id").value()] = part;
    if (parts.size() > kMostSheets) fail(Fault::kTooLarge, "a workbook may have {} sheets at most", kMostSheets);
  });
  for_each_element(unpack("xl/workbook.xml"), "sheet", [&](pugi::xml_node sheet) {
    const auto part =
        parts.extract(sheet.find_attribute([](auto each) { return local_name(each.name()) == "id"; }).value());
    if (part.empty()) return;
    sheet_names_.emplace_back(sheet.attribute("name").value());
    sheet_parts_.push_back(part.mapped());
  });
  if (shared_part.empty()) return;
  for_each_element(unpack(shared_part), "si", [&](pugi::xml_node text) {
    if (shared_texts_.size() == kMostSharedTexts)
      fail(Fault::kTooLarge, "a workbook may have {} different texts at most", kMostSharedTexts);
    shared_texts_.push_back(text_in(text));
  });
}

// No more is read than the size that the archive states, so a false size gains nothing.
std::string Workbook::unpack(const std::string& part) {
  zip_stat_t entry{};
  if (zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &entry) != 0)
    invalid("this archive is no .xlsx workbook, since it lacks {}", quote(part));
  if (entry.size > most_bytes_ - unpacked_bytes_)
    fail(Fault::kTooLarge, "a workbook may unpack to {} MiB at most; save the sheet as CSV", most_bytes_ >> 20);
  unpacked_bytes_ += entry.size;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive_.get(), entry.index, 0),
                                                                zip_fclose);
  std::string text(entry.size, '\0');
  char beyond = 0;
  if (!file || zip_fread(file.get(), text.data(), text.size()) != std::ssize(text) ||
      zip_fread(file.get(), &beyond, 1) != 0)
    invalid("the workbook is damaged: {} cannot be unpacked", quote(part));
  return text;
}

std::string Workbook::sheet_as_csv(std::size_t sheet) {
  std::string csv;
  std::int64_t line = 1;
  std::size_t width = 0;  // Of the widest row so far, which every row below a header thus fills.
  for_each_element(unpack(sheet_parts_.at(sheet)), "row", [&](pugi::xml_node row) {
    for (const std::int64_t number = std::min<std::int64_t>(row.attribute("r").as_llong(), kMostSheetRows);
         line < number; ++line)
      csv += '\n';
    std::size_t written = 1;
    std::size_t column = 0;
    for (const pugi::xml_node cell : row.children()) {
      column = std::max(column + 1, column_of(cell.attribute("r").value()));
      const std::string value = value_of(cell, shared_texts_);
      if (value.empty()) continue;
      if (column > kMaxCsvColumns) invalid("line {}: more than {} columns", line, kMaxCsvColumns);
      csv.append(column - written, ',');
      written = column;
      append_quoted(csv, value);
      if (csv.size() > most_bytes_) break;
    }
    width = std::max(width, written);
    csv.append(width - written, ',') += '\n';
    if (csv.size() > most_bytes_) fail(Fault::kTooLarge, "a sheet may have {} MiB of text at most", most_bytes_ >> 20);
    ++line;
  });
  return csv;
}

}  // namespace berth
