// The client's tables, as aligned text, CSV or JSON.
#pragma once

#include <cstdio>

#include <string_view>

#include "base/json.h"

namespace berth::cli {

// Whatever the server sent, it cannot control the terminal.
void print_line(std::string_view text, std::FILE* stream = stdout);

// `columns` are the keys of each row, with commas between. JSON keeps every key. In a table, a key that ends in
// ":share", ":times" or ":cores" has that unit, and one that ends in ":whole" is rounded.
void print_rows(const Json::Array& rows, std::string_view columns, std::string_view format, bool with_heads = true);
void add_cell(Json& row, std::string key, auto value) {
  std::get<Json::Object>(row.value()).emplace_back(std::move(key), std::move(value));
}
// A row for each field, with dots in the names of nested ones.
void print_fields(const Json& object, std::string_view format);

}  // namespace berth::cli
