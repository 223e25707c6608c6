#include "cli/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/secrecy.h"
#include "base/text.h"

namespace berth::cli {
namespace {

std::string_view next_step(Cause cause) {
  // clang-format off
  switch (cause) {
    case Cause::kNoFile: return "check the path, which starts at the working directory if it is relative";
    case Cause::kFolderForFile: return "name a file in it";
    case Cause::kUnreadable: return "let this user read it, or run as one who may";
    case Cause::kNoFolder: return "make its folder first";
    case Cause::kUnwritable: return "choose a place that this user may write to, or run as its owner";
    case Cause::kReadOnlyDisk: return "choose a place that can be written; under systemd, that is /var/lib/berth";
    case Cause::kFileExists: return "name a new file, or move that one away";
    case Cause::kNoLibrary: return "give the library's absolute path";
    case Cause::kNoModel: return "'berth train' makes one";
    case Cause::kNoLedger: return "name the ledger with --db, or run this in the server's folder";
    case Cause::kFolderForLedger: return "name a file in it with --db";
    case Cause::kLedgerInUse: return "stop that server first, or name another ledger with --db";
    case Cause::kNoDatabaseServer: return "check the URL's host, port and user, and that PostgreSQL runs there";
    case Cause::kNoResponse: return "check the URL, and that the server runs there";
    case Cause::kNoTls: return "if that server does not speak TLS, use http://";
    case Cause::kUntrustedServer: return "the URL's host must be on the certificate, and --cafile names its authority";
    case Cause::kUnknownToken: return "make a token with 'berth token NAME --role telemetry', and pass it in --token-file";
    case Cause::kRoleLacking: return "use a token with the telemetry role; --register-workloads needs scheduler too";
    case Cause::kOther: break;
  }
  // clang-format on
  return {};
}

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

std::string with_advice(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const std::string_view step = next_step(error != nullptr ? error->cause() : Cause::kOther);
  return fmt::format("{}{}{}", without_declared_secrets(failure.what()), step.empty() ? "" : "; ", step);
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
