#include "cli/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"

namespace berth::cli {
namespace {

// It applies to a message that has both `subject` and `cause` in it.
struct Remedy {
  std::string_view subject;
  std::string_view cause;
  std::string_view next_step;
};

// The first that applies is given. tests/e2e/test_mistakes.py provokes these, to notice a rewording.
constexpr auto kRemedies = std::to_array<Remedy>({
    {"database", "another berth server is using it", "stop that server first, or name another ledger with --db"},
    {"database", "already exists", "name a new file, or move that one away"},
    {"database", "there is no such file", "name the ledger with --db, or run this in the server's folder"},
    {"database", "is a directory", "name a file in it with --db"},
    {"database", "is not a database", "name a ledger or a new file with --db; if it was a ledger, restore a backup"},
    {"database", "Connection refused", "check the URL's host and port, and that PostgreSQL runs there"},
    {"no response from", "wrong version number", "that server does not speak TLS, so use http://"},
    {"no response from", "certificate", "the URL's host must be on the certificate, and --cafile names its authority"},
    {"no response from", "", "check the URL, and that the server runs there"},
    {"berth answered 401", "", "make a token with 'berth token NAME --role telemetry', and pass it in --token-file"},
    {"berth answered 403", "", "use a token with the telemetry role; --register-workloads needs scheduler too"},
    {"cannot load", "No such file", "give the library's absolute path"},
    {"cannot read", "No such file", "check the path, which starts at the working directory if it is relative"},
    {"cannot read", "Is a directory", "name a file in it"},
    {"cannot read", "Permission denied", "let this user read it, or run as one who may"},
    {"cannot listen", "", ""},  // It has its own advice, and is not about a file.
    {"cannot", "No such file", "make its folder first"},
    {"cannot", "Permission denied", "choose a place that this user may write to, or run as its owner"},
    {"cannot", "Read-only file system", "choose a place that can be written; under systemd, that is /var/lib/berth"},
    {"", "no model file", "'berth train' makes one"},
});

// Three quarters of the longer one's letters are in both, in any order.
bool is_alike(std::string a, std::string b) {
  for (std::string* word : {&a, &b}) {
    std::erase(*word, '-');
    std::ranges::sort(*word);
  }
  std::string shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return 4 * shared.size() >= 3 * std::max(a.size(), b.size());
}

}  // namespace

std::string with_advice(std::string_view message) {
  const auto has = [&](std::string_view part) { return message.find(part) != std::string_view::npos; };
  const auto* remedy = std::ranges::find_if(kRemedies, [&](const Remedy& r) { return has(r.subject) && has(r.cause); });
  if (remedy == kRemedies.end() || remedy->next_step.empty()) return std::string(message);
  return fmt::format("{}; {}", message, remedy->next_step);
}

std::string near_suggestion(std::string_view wrong, std::span<const std::string> valid) {
  const std::string typed = lower(wrong);
  std::vector<std::string> near;
  std::ranges::copy_if(valid, std::back_inserter(near), [&](const std::string& name) {
    return is_alike(typed, name) || (typed.size() > 3 && name.starts_with(typed));
  });
  return suggestion(typed, near);
}

}  // namespace berth::cli
