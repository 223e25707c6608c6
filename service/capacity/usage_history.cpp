#include "service/capacity/usage_history.h"

#include <cmath>
#include <map>

#include "base/dates.h"
#include "base/text.h"
#include "service/ledger/table.h"

namespace berth {
namespace {

const std::string kUsageDocuments = "usage";
constexpr Timestamp kUsageDay = 86'400;
constexpr Timestamp kUsageKeptFor = 90 * kUsageDay;

using ZoneTotals = std::map<std::pair<std::string, std::string>, ZoneForecast>;

ZoneTotals totals_by_zone(const Fleet& fleet) {
  std::map<std::pair<Symbol, Symbol>, ZoneForecast> sums;
  fleet.for_each_node([&](const Node& node) {
    for (const auto& provider : node.providers) {
      for (const Inventory& inventory : provider->inventories) {
        ZoneForecast& sum = sums[{node.root().zone, inventory.resource}];
        sum.used += inventory.used;
        sum.held += inventory.held;
        // A closed node takes no more, but goes on holding what it has. What a down node had needs room elsewhere.
        if (!node.is_down()) sum.capacity += node.is_open() ? inventory.capacity() : inventory.used + inventory.held;
      }
    }
  });
  ZoneTotals totals;
  for (auto& [key, sum] : sums) {
    sum.zone = key.first.text();
    sum.resource = key.second.text();
    totals[{sum.zone, sum.resource}] = sum;
  }
  return totals;
}

// What each zone held on each day before `until`, but for a constant, as far as its workloads' creation times tell.
std::map<ZoneTotals::key_type, std::vector<DailyUse>> use_by_creation_times(const Fleet& fleet, Timestamp until) {
  constexpr std::size_t kDays = kUsageKeptFor / kUsageDay;
  std::map<std::pair<Symbol, Symbol>, std::array<double, kDays + 1>> created;  // By age, and last all that is older.
  fleet.for_each_node([&](const Node& node) {
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      if (consumer->placed_at == 0 || consumer->placed_at >= until || consumer->constraints().stands_in_for) return;
      const std::size_t age = std::min<std::size_t>((until - consumer->placed_at) / kUsageDay, kDays);
      for (const auto& [provider, resource, amount] : consumer->allocations) {
        if (node.provider(provider) != nullptr)
          created[{node.root().zone, resource}][age] += static_cast<double>(amount);
      }
    });
  });
  std::map<ZoneTotals::key_type, std::vector<DailyUse>> series;
  for (const auto& [key, by_age] : created) {
    auto& points = series[{std::string(key.first.text()), std::string(key.second.text())}];
    double used = 0;
    for (std::size_t age = kDays + 1; age-- > 0;) {
      used += by_age[age];
      if (used > 0) points.push_back({-static_cast<double>(age), used});
    }
  }
  return series;
}

}  // namespace

std::int64_t ZoneForecast::days_missing() const {
  return std::max<std::int64_t>(static_cast<std::int64_t>(std::ceil(kLeastTrendDays - days)), 1);
}

std::optional<std::string> ZoneForecast::date_at(double per_day, Timestamp now) const {
  constexpr double kFarthestDays = 3650;
  const double left = days_left(per_day);
  return left < kFarthestDays ? std::optional(iso_date(now + static_cast<Timestamp>(left * kUsageDay))) : std::nullopt;
}

double ZoneForecast::days_left(double per_day) const {
  const auto free = static_cast<double>(capacity - used - held);
  if (free <= 0) return 0;
  return per_day > 0 ? free / per_day : INFINITY;
}

bool is_usage_due(const Fleet& fleet, Timestamp now) {
  const Fleet::Documents& notes = fleet.documents(kUsageDocuments);
  // A note that a wrong clock dated in the future must not hold up the true ones.
  bool has_recent = false;
  notes.scan_from(time_key(now - kUsageDay + 1), [&](const std::string& key, const auto& /*text*/) {
    has_recent = key <= time_key(now + kUsageDay);
    return false;
  });
  return !fleet.consumers().empty() && !has_recent;
}

void note_usage(Transaction& transaction) {
  drop_documents(transaction, kUsageDocuments, "", time_key(transaction.settled_now() - kUsageKeptFor));
  JsonWriter out;
  out.array([&] {
    for (const auto& entry : totals_by_zone(transaction.fleet()))
      out.array([&] { out.value(entry.second.zone).value(entry.second.resource).value(entry.second.used); });
  });
  transaction.record(PutDocument{kUsageDocuments, time_key(transaction.now()), Cow(std::move(out).take())});
}

std::vector<ZoneForecast> forecast_usage(const Fleet& fleet, Timestamp now) {
  std::map<ZoneTotals::key_type, std::vector<DailyUse>> series;
  Timestamp first_note = now;
  fleet.documents(kUsageDocuments).for_each([&](const std::string& key, const Cow<std::string>& text) {
    first_note = std::min(first_note, parse_integer(key).value_or(now));
    const double day = static_cast<double>(parse_integer(key).value_or(0) - now) / kUsageDay;
    const Json note = Json::parse(*text);
    for (const Json& entry : note.items())
      series[{entry.items().at(0).text(), entry.items().at(1).text()}].push_back({day, entry.items().at(2).number()});
  });
  std::vector<ZoneForecast> forecasts;
  std::optional<decltype(series)> by_creation;
  for (auto& [key, forecast] : totals_by_zone(fleet)) {
    std::vector<DailyUse>& points = series[key];
    // The first note may have caught the fleet half loaded, which is no growth.
    if (!points.empty()) points.erase(points.begin());
    forecast.days = points.empty() ? 0 : -points.front().day;
    forecast.trend = find_trend(points);
    if (!forecast.trend) {
      // A time from just before the first note, or later, may be that of an import which gave none.
      constexpr Timestamp kLongestImport = 600;
      if (!by_creation) by_creation = use_by_creation_times(fleet, first_note - kLongestImport);
      forecast.trend = find_trend((*by_creation)[key]);
      forecast.is_from_creation_times = forecast.trend.has_value();
      if (forecast.trend) forecast.days = -(*by_creation)[key].front().day;
    }
    forecasts.push_back(std::move(forecast));
  }
  return forecasts;
}

}  // namespace berth
