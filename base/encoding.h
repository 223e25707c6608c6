// Turns a text file's bytes, however an editor or a spreadsheet saved them, into plain UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace berth {

// Reads UTF-8 or UTF-16, with or without a byte-order mark; a byte that is not UTF-8 is read as Windows-1252.
// Every line ending becomes "\n" and a non-breaking space a plain one. Zero-width characters and a final Ctrl-Z go.
// A NUL stays, so that callers can tell a file that is not text.
std::string decode_text(std::string_view bytes);

}  // namespace berth
