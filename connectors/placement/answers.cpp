#include "connectors/placement/answers.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace berth::transfer {
namespace {

// Null for an empty body or an HTML error page.
Json body_of(const http::Response& response) {
  try {
    return Json::parse(response.body);
  } catch (const Error&) {
    return {};
  }
}

// Equal for values that mean the same.
std::string canonical(const Json& json) {
  if (const auto* real = json.as<double>()) return fmt::format("{:.6g}", *real);
  const bool is_list = json.as<Json::Array>() != nullptr;
  if (!is_list && json.as<Json::Object>() == nullptr) return json.dump();
  std::vector<std::string> parts;
  for (const auto& item : json.items()) parts.push_back(canonical(item));
  for (const auto& [key, value] : json.members()) {
    if (key != "links") parts.push_back(fmt::format("\"{}\":{}", key, canonical(value)));
  }
  std::ranges::sort(parts);
  return is_list ? '[' + join(parts, ",") + ']' : '{' + join(parts, ",") + '}';
}

std::string shortened(std::string_view text) {
  constexpr std::size_t kMostBytes = 400;
  return fmt::format("{}{}", text.substr(0, kMostBytes), text.size() > kMostBytes ? "..." : "");
}

std::optional<std::string> lone_item(const std::string& path, const Json& list, const Json& other,
                                     std::string_view owner) {
  std::multiset<std::string> unmatched;
  for (const auto& item : other.items()) unmatched.insert(canonical(item));
  for (const auto& item : list.items()) {
    const std::string text = canonical(item);
    if (unmatched.extract(text).empty()) return fmt::format("{}: only {} has {}", path, owner, shortened(text));
  }
  return std::nullopt;
}

std::optional<std::string> value_difference(const std::string& path, const Json& placement, const Json& berth) {
  const std::string theirs = canonical(placement);
  const std::string ours = canonical(berth);
  if (theirs == ours) return std::nullopt;
  if (placement.value().index() == berth.value().index()) {
    if (auto found = lone_item(path, placement, berth, "Placement")) return found;
    if (auto found = lone_item(path, berth, placement, "berth")) return found;
    for (const Json* side : {&placement, &berth}) {
      for (const auto& [key, value] : side->members()) {
        if (key == "links") continue;
        if (auto found = value_difference(fmt::format("{}.{}", path, key), placement[key], berth[key])) return found;
      }
    }
  }
  return fmt::format("{}: {} from Placement, {} from berth", path, shortened(theirs), shortened(ours));
}

Json error_field(const http::Response& response, std::string_view key) {
  const Json body = body_of(response);
  return body["errors"].items().empty() ? Json() : body["errors"].items().front()[key];
}

}  // namespace

std::optional<std::string> answer_difference(const http::Response& placement, const http::Response& berth) {
  if (placement.status != berth.status) {
    const Json why = error_field(berth.status >= 400 ? berth : placement, "detail");
    return fmt::format("status: {} from Placement, {} from berth{}{}", placement.status, berth.status,
                       why.is_null() ? "" : ": ", shortened(trim(why.text())));
  }
  if (placement.status < 400) return value_difference("body", body_of(placement), body_of(berth));
  return value_difference("error code", error_field(placement, "code"), error_field(berth, "code"));
}

std::size_t candidate_count(const http::Response& response) {
  return body_of(response)["allocation_requests"].items().size();
}

std::optional<std::string> sample_difference(const http::Response& placement, const http::Response& whole) {
  const Json sample = body_of(placement);
  const Json all = body_of(whole);
  for (const auto& [uuid, summary] : sample["provider_summaries"].members()) {
    if (auto found = value_difference("body.provider_summaries." + uuid, summary, all["provider_summaries"][uuid])) {
      return found;
    }
  }
  return lone_item("body.allocation_requests", sample["allocation_requests"], all["allocation_requests"], "Placement");
}

}  // namespace berth::transfer
