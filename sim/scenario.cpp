#include "sim/scenario.h"

#include <filesystem>

#include "core/registry.h"

namespace berth::sim {

Scenario::Scenario(const Invocation& invocation) : invocation_(&invocation) {
  settings_.add_text("[chain:spread]\nfilters = resource_fit\nweighers = resource_fit\n", "built-in");
  settings_.add_file(invocation.scenario);
  Options& simulation = settings_.own("simulation");
  title_ = simulation.text("title", std::filesystem::path(invocation.scenario).filename().string());
  seed_ = invocation.seed.value_or(static_cast<std::uint64_t>(simulation.integer("seed", {1, 0})));
  for (const auto& path : settings_.own("plugins").list("libraries")) load_plugin_library(resolve(path));
}

std::mt19937_64 Scenario::random(Stream stream) const {
  std::seed_seq words{seed_, seed_ >> 32U, static_cast<std::uint64_t>(stream)};
  return std::mt19937_64(words);
}

std::string Scenario::resolve(const std::string& path) const {
  return (std::filesystem::path(invocation_->scenario).parent_path() / path).string();
}

void Scenario::reject_unknown() const {
  settings_.reject_unknown();
  for (const auto& section : settings_.ignored()) {
    for (const auto& setting : settings_.entries(section)) {
      invalid("{}: {} is in the unknown section {}", setting.place, quote(setting.key), quote(section));
    }
  }
}

}  // namespace berth::sim
