// One command's arguments, and its calls of a running berth.
#pragma once

#include <map>
#include <span>

#include "base/json.h"
#include "http/client.h"

namespace berth::cli {

enum ClientStatus : std::uint8_t { kDone = 0, kFailed = 1, kNotFound = 3, kRefused = 4, kUnreachable = 5 };

// A call that did not succeed.
struct CallFailure : std::runtime_error {
  CallFailure(const std::string& detail, ClientStatus exit_status) : std::runtime_error(detail), status(exit_status) {}
  ClientStatus status;
};

// By flag or placeholder. One that was not given is empty.
using Arguments = std::map<std::string, std::vector<std::string>, std::less<>>;

class Remote {
 public:
  explicit Remote(Arguments arguments);

  [[nodiscard]] std::span<const std::string> values(std::string_view name) const;
  // The last; empty if there is none.
  [[nodiscard]] std::string value(std::string_view name) const;
  [[nodiscard]] std::string format() const { return value("--format"); }
  // Those of these flags that were given, as a query that starts with `?`.
  [[nodiscard]] std::string query(std::string_view flags) const;

  // These throw CallFailure.
  Json call(const std::string& method, const std::string& target, std::string body = {});
  // Every page, up to --limit. The target has a query.
  Json::Array list(const std::string& target, std::string_view key);

 private:
  Arguments arguments_;
  http::Client client_;
};

}  // namespace berth::cli
