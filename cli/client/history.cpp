#include "cli/client/history.h"

#include <fstream>
#include <ranges>

#include "api/v1/sample_reader.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/client/output.h"

namespace berth::cli {
namespace {

// At eight bytes a row, a piece still has no more samples than a request may.
constexpr std::size_t kPieceBytes = 3'900'000;
constexpr std::size_t kUnknownShown = 20;

// Cuts a table between its rows, or JSON between its samples, and makes each piece a whole body.
class Pieces {
 public:
  explicit Pieces(const std::string& path) : file_(path == "-" ? "/dev/stdin" : path, std::ios::binary) {
    if (file_.peek(); !file_) read_file(path == "-" ? "/dev/stdin" : path);  // It says why the file cannot be read.
    fill();
    if (unsent_.starts_with("\xFF\xFE") || unsent_.starts_with("\xFE\xFF")) utf16_mark_ = unsent_.substr(0, 2);
    is_json_ = trim(decode_text(unsent_.substr(0, 256))).starts_with('{');
  }

  [[nodiscard]] bool is_done() const { return count_ > 0 && unsent_.empty(); }
  [[nodiscard]] bool is_whole() const { return count_ == 1 && is_done(); }
  [[nodiscard]] std::size_t bytes_sent() const { return bytes_sent_; }

  std::string next() {
    offset_ = next_offset_;
    const std::size_t size = file_.eof() ? unsent_.size() : is_json_ ? end_of_samples() : end_of_rows();
    if (size == 0 && !file_.eof()) invalid("A row or a sample is longer than {} bytes.", kPieceBytes);
    std::string piece = unsent_.substr(0, size);
    const bool is_last = file_.eof();
    unsent_.erase(0, size);
    bytes_sent_ += size;
    fill();
    if (++count_ == 1 && is_last) return piece;
    if (!is_json_) return as_table(decode_text((count_ > 1 ? utf16_mark_ : "") + piece));
    if (!is_last) piece.replace(piece.size() - 1, 1, "]}");
    return count_ == 1 ? piece : R"({"samples":[)" + piece;
  }

  // The server counts lines and samples within the piece.
  [[nodiscard]] std::string with_place_in_file(std::string message) const {
    const std::string_view start = is_json_ ? "samples[" : "line ";
    if (!message.starts_with(start)) return message;
    const std::size_t digits = message.find_first_not_of("0123456789", start.size()) - start.size();
    const std::int64_t number = parse_integer(message.substr(start.size(), digits)).value_or(0);
    return message.replace(start.size(), digits, std::to_string(number + offset_));
  }

 private:
  void fill() {
    const std::size_t kept = unsent_.size();
    unsent_.resize(kPieceBytes);
    file_.read(&unsent_[kept], static_cast<std::streamsize>(kPieceBytes - kept));
    unsent_.resize(kept + file_.gcount());
  }

  [[nodiscard]] std::size_t end_of_rows() const {
    for (const char ending : {'\n', '\r'}) {
      const std::string mark = utf16_mark_.empty()        ? std::string{ending}
                               : utf16_mark_[0] == '\xFF' ? std::string{ending, '\0'}
                                                          : std::string{'\0', ending};
      std::size_t at = unsent_.rfind(mark);
      while (at != std::string::npos && at % mark.size() != 0) at = unsent_.rfind(mark, at - 1);
      if (at != std::string::npos) return at + mark.size();
    }
    return 0;
  }

  // After the last comma between two samples.
  std::size_t end_of_samples() {
    if (!utf16_mark_.empty()) invalid("Save JSON of this size as UTF-8.");
    std::size_t end = 0;
    int depth = count_ == 0 ? 0 : 2;
    bool is_in_text = false;
    for (std::size_t at = 0; at < unsent_.size(); ++at) {
      const char c = unsent_[at];
      if (c == '"') is_in_text = !is_in_text;
      if (c == '\\') ++at;
      if (is_in_text) continue;
      depth += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
      if (c != ',' || depth != 2) continue;
      end = at + 1;
      ++next_offset_;
    }
    return end;
  }

  std::string as_table(const std::string& text) {
    next_offset_ += std::ranges::count(text, '\n');
    if (count_ > 1) return head_ + text;
    const std::size_t lines = v1::line_of_sample_header(text);
    for (const std::string_view line : split(text, '\n') | std::views::take(lines)) (head_ += line) += '\n';
    next_offset_ -= static_cast<std::int64_t>(lines);
    return text;
  }

  std::ifstream file_;
  std::string unsent_;
  std::string utf16_mark_;
  bool is_json_ = false;
  std::string head_;  // A table's lines up to its header.
  std::size_t count_ = 0;
  std::size_t bytes_sent_ = 0;
  std::int64_t offset_ = 0;  // The lines or samples of the file that the latest piece lacks before its own.
  std::int64_t next_offset_ = 0;
};

void add_reply(Json& total, const Json& reply) {
  if (total.is_null()) {
    total = reply;
    return;
  }
  auto& fields = std::get<Json::Object>(total.value());
  for (auto& [key, value] : fields) {
    if (value.is_number()) value = Json(value.integer() + reply[key].integer());
    for (const Json& name : reply[key].items()) {
      auto& names = std::get<Json::Array>(value.value());
      if (names.size() < kUnknownShown && std::ranges::count(names, name.text(), &Json::text) == 0)
        names.push_back(name);
    }
  }
  if (total["warning"].is_null() && !reply["warning"].is_null()) fields.emplace_back("warning", reply["warning"]);
}

}  // namespace

ClientStatus send_history(Remote& remote) {
  const std::string target = "/v1/telemetry" + remote.query("timezone") + "wait=true";
  Pieces pieces(remote.value("FILE"));
  Json total;
  while (!pieces.is_done()) {
    try {
      add_reply(total, remote.call("POST", target, pieces.next()));
    } catch (const CallFailure& failure) {
      const std::string rest = total.is_null()
                                   ? ""
                                   : fmt::format(" {} earlier samples were taken; it is safe to send them again.",
                                                 total["accepted"].integer());
      throw CallFailure(pieces.with_place_in_file(failure.what()) + rest, failure.status);
    }
    if (!pieces.is_whole())
      fmt::print(stderr, "{} MB sent, {} samples taken\n", pieces.bytes_sent() / 1'000'000,
                 total["accepted"].integer());
  }
  print_fields(total, remote.format());
  if (total["accepted"].integer() > 0) return kDone;
  print_line("berth: no sample was taken.", stderr);
  return kRefused;
}

}  // namespace berth::cli
