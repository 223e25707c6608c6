// Turns a text file's bytes, however an editor or a spreadsheet saved them, into plain UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace berth {

// Reads the encoding that a byte-order mark names, or else UTF-8, or else Windows-1252. Every line ending becomes "\n"
// and a non-breaking space a plain one. Zero-width spaces and Ctrl-Z go.
// A NUL stays, so that callers can tell a file that is not text.
std::string decode_text(std::string_view bytes);

}  // namespace berth
