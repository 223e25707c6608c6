// The sections of all configuration files, merged. A later file's key overrides an earlier one's.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/options.h"

namespace berth {

class Settings {
 public:
  // Both throw Error, naming the file and line.
  void add_text(std::string_view text, const std::string& file);
  void add_file(const std::string& path);

  // One of berth's own sections, in which every key must be asked for. It is empty if no file has it.
  Options& own(const std::string& section);
  // A section that other programs read too, so it may hold keys that berth does not know.
  Options& shared(const std::string& section);

  [[nodiscard]] bool has(const std::string& section) const { return sections_.contains(section); }
  [[nodiscard]] std::vector<Setting> entries(const std::string& section) const;
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  // The NAME of each [kind:NAME].
  [[nodiscard]] std::vector<std::string> names_of(std::string_view kind) const;

  // Throws for a key in one of berth's own sections that nothing asked for.
  void reject_unknown() const;
  // The sections that nothing asked for.
  [[nodiscard]] std::vector<std::string> ignored() const;
  // A line for each of those that is much like one that was asked for.
  [[nodiscard]] std::vector<std::string> misspelt() const;

 private:
  std::vector<std::string> files_;
  std::map<std::string, std::vector<Setting>> sections_;
  std::map<std::string, Options> own_;
  std::map<std::string, Options> shared_;
};

}  // namespace berth
