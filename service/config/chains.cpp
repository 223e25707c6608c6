#include "service/config/chains.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "core/registry.h"
#include "service/scheduler/explanations.h"

namespace berth {
namespace {

// Every built-in chain keeps every hard rule. They differ in how they weigh.
constexpr std::string_view kBuiltInFilters = R"(
[chain]
filters = resource_fit, traits, zone, affinity, tenant_isolation, complementarity, interference, qoe_threshold
)";

constexpr std::string_view kBuiltInChains = R"(
[chain:default]
weighers = demand:2, complementarity, interference, qoe_threshold, cores, devices, preferences, resource_fit:0.01

[chain:paper]
weighers = complementarity
complementarity.mode = paper

[chain:pack]
weighers = resource_fit
resource_fit.strategy = pack
)";

DegradationIndexes read_indexes(Options& options) {
  DegradationIndexes indexes;
  for (std::size_t resource = 0; resource < kPressureNames.size(); ++resource) {
    const auto key = kPressureNames[resource];
    if (!options.has(key)) continue;
    const auto values = options.numbers(key);
    if (values.size() != kLevelNames.size() || !std::ranges::is_sorted(values) || values[0] < 1 || values[3] > 1000) {
      options.reject(key, "give four rising numbers from 1 to 1000, for absent, low, moderate and high");
    }
    std::ranges::copy(values, indexes.values[resource].begin());
  }
  return indexes;
}

// "a:0,5, b" lists two items, the first with a decimal comma.
std::vector<std::string> list_items(const std::string& text) {
  std::vector<std::string> items;
  for (auto& item : split_list(lower(text), ",;\n")) {
    if (!items.empty() && items.back().find(':') != std::string::npos && parse_integer(item)) {
      items.back() += '.' + item;
    } else {
      items.push_back(std::move(item));
    }
  }
  return items;
}

class ChainReader {
 public:
  explicit ChainReader(const std::vector<Setting>& settings) {
    std::map<std::string, std::vector<Setting>> by_plugin;
    for (const auto& setting : settings) {
      const auto dot = setting.key.find('.');
      const std::string plugin = dot == std::string::npos ? "" : setting.key.substr(0, dot);
      if (dot != std::string::npos && !plugins_.contains(plugin)) {
        invalid("{}: there is no plugin {}{}", setting.place, quote(plugin), suggestion(plugin, names(true, true)));
      }
      by_plugin[plugin].push_back(setting);
    }
    options_ = Options(by_plugin[""]);
    // Both halves of a plugin see its options, in or out of the chain, so that a wrong one never lies in wait.
    for (const auto& [name, plugin] : plugins_) {
      if (by_plugin.contains(name)) build(name, by_plugin[name]);
    }
  }

  Chain read() {
    Chain chain;
    chain.min_max = options_.choice("scaling", {"absolute", "min_max"}) == "min_max";
    chain.node_budget = static_cast<std::size_t>(options_.integer("node_budget", {16'384, 1, 1e9}));
    chain.alternates = static_cast<std::size_t>(options_.integer("alternates", {2, 0, 100}));
    for (const auto& name : list_items(options_.text("filters"))) {
      chain.filters.push_back({name, find("filters", name).filter});
      const auto& filter = chain.filters.back().filter;
      if (filter->reads() == Reads::kNode) chain.node_filters.push_back(filter);
    }
    for (const std::string_view item : list_items(options_.text("weighers"))) {
      const auto colon = item.find(':');
      const auto multiplier = colon == std::string::npos ? 1 : parse_number(trim(item.substr(colon + 1)));
      if (!multiplier || std::abs(*multiplier) > 1e9) {
        options_.reject("weighers", quote(item) + " is not name:multiplier, with a multiplier from -1e9 to 1e9");
      }
      add_weigher(chain, std::string(trim(item.substr(0, colon))), static_cast<float>(*multiplier));
    }
    for (const auto& [name, filter] : chain.filters) {
      if (filter->implies_weigher() && !listed_.contains("weighers " + name)) add_weigher(chain, name, 1);
    }
    options_.reject_unknown();
    return chain;
  }

 private:
  struct Built {
    std::shared_ptr<const Filter> filter;
    std::shared_ptr<const Weigher> weigher;
  };

  [[nodiscard]] std::vector<std::string> names(bool filters, bool weighers) const {
    std::vector<std::string> found;
    for (const auto& [name, plugin] : plugins_) {
      if ((filters && plugin.filter != nullptr) || (weighers && plugin.weigher != nullptr)) found.push_back(name);
    }
    return found;
  }

  const Built& build(const std::string& name, const std::vector<Setting>& settings) {
    const auto [built, is_new] = built_.try_emplace(name);
    if (!is_new) return built->second;
    Options options(settings, name + '.');
    const PluginEntry& plugin = plugins_.at(name);
    if (plugin.filter != nullptr) built->second.filter = plugin.filter(options);
    if (plugin.weigher != nullptr) built->second.weigher = plugin.weigher(options);
    options.reject_unknown();
    return built->second;
  }

  const Built& find(const std::string& list, const std::string& name) {
    const auto valid = names(list == "filters", list == "weighers");
    if (std::ranges::find(valid, name) == valid.end()) {
      options_.reject(list, fmt::format("{} is not one of the {}{}", quote(name), list, suggestion(name, valid)));
    }
    if (!listed_.insert(list + ' ' + name).second) options_.reject(list, quote(name) + " is listed twice");
    return build(name, {});
  }

  void add_weigher(Chain& chain, const std::string& name, float multiplier) {
    const auto& weigher = find("weighers", name).weigher;
    if (multiplier == 0) return;
    chain.weighers.push_back({name, weigher, multiplier});
    chain.charged.add(weigher->charges());
  }

  std::map<std::string, PluginEntry> plugins_ = registered_plugins();
  Options options_;
  std::map<std::string, Built> built_;
  std::set<std::string> listed_;
};

}  // namespace

Chains read_chains(Settings& settings) {
  Settings built_in;
  built_in.add_text(kBuiltInChains, "built-in");
  Settings common;
  common.add_text(kBuiltInFilters, "built-in");
  const bool keeps_cpu_traits = settings.own("moves").flag("keep_cpu_traits", true);
  const DegradationIndexes indexes = read_indexes(settings.own("interference"));
  auto names = settings.names_of("chain");
  for (const auto& name : built_in.names_of("chain")) names.push_back(name);
  Chains chains;
  for (const auto& name : names) {
    const std::string section = "chain:" + name;
    auto merged = common.entries("chain");
    // A file that chooses its own weighers does not inherit the options of the built-in ones.
    if (!settings.shared(section).has("weighers"))
      std::ranges::copy(built_in.entries(built_in.has(section) ? section : "chain:default"),
                        std::back_inserter(merged));
    for (const auto& setting : settings.entries(section)) merged.push_back(setting);
    Chain chain = ChainReader(merged).read();
    chain.name = name;
    chain.indexes = indexes;
    chain.keeps_cpu_traits = keeps_cpu_traits;
    chain.outline = outline_of(chain);
    chains[name] = std::make_shared<const Chain>(std::move(chain));
  }
  return chains;
}

}  // namespace berth
