#include "service/plans/rebalancer_config.h"

#include "base/dates.h"
#include "base/error.h"
#include "base/text.h"
#include "service/planner/goal.h"

namespace berth {
namespace {

constexpr Timestamp kDaySeconds = 86'400;

// "6" or "06:30".
std::optional<double> time_of_day(std::string_view text) {
  if (text == "24" || text == "24:00") return kDaySeconds;
  return parse_iso_time(fmt::format("1970-01-01T{}{}", text, parse_integer(text) ? ":00" : ""));
}

std::vector<std::pair<Timestamp, Timestamp>> read_quiet_hours(Options& options) {
  std::vector<std::pair<Timestamp, Timestamp>> spans;
  for (const std::string& span : split_list(options.text("quiet_hours"), ",;\n")) {
    const auto ends = split(span, '-');
    const auto from = time_of_day(trim(ends.front()));
    const auto until = time_of_day(trim(ends.back()));
    if (ends.size() != 2 || !from || !until || *from == *until)
      options.reject("quiet_hours", quote(span) + " is not like 22:00-06:00");
    spans.emplace_back(*from, *until);
  }
  return spans;
}

TimeZone read_timezone(Options& options) {
  try {
    return TimeZone(options.text("timezone", "UTC"));
  } catch (const Error& error) {
    options.reject("timezone", error.what());
  }
}

std::string read_goal(Options& options) {
  std::string goal = lower(options.text("goal", PlanRequest().goal));
  if (find_goal(goal) == nullptr) options.reject("goal", no_such_goal(goal));
  if (goal == "defragment") options.reject("goal", "defragment needs a workload, so it is only for a request");
  return goal;
}

std::optional<Symbol> read_survive(Options& options) {
  const std::string scope = options.text("survive", "node");
  return scope == "none" ? std::nullopt : std::optional(Symbol(scope == "node" ? "" : scope));
}

}  // namespace

bool RebalancerConfig::is_quiet(Timestamp time) const {
  return std::ranges::any_of(quiet_hours, [second = timezone.to_local(time) % kDaySeconds](const auto& span) {
    const auto [from, until] = span;
    return from < until ? second >= from && second < until : second >= from || second < until;
  });
}

RebalancerConfig read_rebalancer(Options& options) {
  const PlanRequest defaults;
  RebalancerConfig config{
      .interval_seconds = options.number("interval", {0, 0, 1e8}),
      .trigger_spacing_seconds = options.number("trigger_spacing", {2, 0, 1e8}),
      .chain = lower(options.text("chain", "default")),
      .max_moves = static_cast<std::size_t>(
          options.integer("max_moves", {static_cast<double>(defaults.max_moves), 0, kMaxPlanMoves})),
      .min_gain = options.number("min_gain", {defaults.min_gain, 0, 1e9}),
      .webhook = {.url = options.text("webhook_url"),
                  .secret = options.secret("webhook_secret"),
                  .ca_file = options.text("webhook_ca_file"),
                  .attempts = options.integer("webhook_attempts", {5, 1, 12}),
                  .first_pause_seconds = options.number("webhook_pause", {1, 0, 3600})},
      .goal = read_goal(options),
      .max_slowdown = options.number("max_slowdown", {0, 1, 1e6}),
      .survive = read_survive(options),
      .max_moves_per_hour = static_cast<std::size_t>(options.integer("max_moves_per_hour", {0, 0, 1e9})),
      .quiet_hours = read_quiet_hours(options),
      .timezone = read_timezone(options)};
  const std::string& url = config.webhook.url;
  if (url.empty()) return config;
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    options.reject("webhook_url", "it must start with http:// or https://");
  if (config.webhook.secret.empty())
    options.reject("webhook_url", "it needs a webhook_secret, with which plans are signed");
  return config;
}

}  // namespace berth
