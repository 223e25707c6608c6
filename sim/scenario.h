// What every kind of experiment is given: the scenario's settings, its seed, and the files that it names.
#pragma once

#include <random>

#include "base/error.h"
#include "base/text.h"
#include "service/settings/settings.h"
#include "sim/simulate.h"

namespace berth::sim {

inline constexpr double kSecondsPerDay = 86'400;

// Each use of chance has its own stream, so that changing one setting leaves the other draws alone.
enum class Stream : std::uint8_t { kClasses, kKnowledge, kPlacement, kPlanner };

class Scenario {
 public:
  explicit Scenario(const Invocation& invocation);

  [[nodiscard]] const Invocation& invocation() const { return *invocation_; }
  [[nodiscard]] Settings& settings() { return settings_; }
  [[nodiscard]] const std::string& title() const { return title_; }
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  [[nodiscard]] std::mt19937_64 random(Stream stream) const;

  // A path in a scenario is relative to the scenario.
  [[nodiscard]] std::string resolve(const std::string& path) const;

  // Hands the file that `key` names to `parse`. An error names the key's line, and the file.
  template <typename Parse>
  auto read(Options& options, std::string_view key, Parse parse) const {
    if (options.text(key).empty()) options.reject(key, "name a file");
    const std::string path = resolve(options.text(key));
    std::string place;
    try {
      const std::string text = read_file(path);
      place = path + ": ";
      return parse(text);
    } catch (const Error& error) {
      options.reject(key, place + error.what(), error.cause());
    }
  }

  // Throws for any key or section that nothing asked for. An experiment calls it before its long work.
  void reject_unknown() const;

 private:
  const Invocation* invocation_;
  Settings settings_;
  std::string title_;
  std::uint64_t seed_ = 0;
};

}  // namespace berth::sim
