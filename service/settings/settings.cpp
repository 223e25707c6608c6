#include "service/settings/settings.h"

#include "base/error.h"
#include "base/ini.h"
#include "base/secrecy.h"
#include "base/text.h"

namespace berth {

void Settings::add_text(std::string_view text, const std::string& file) {
  for (auto& section : parse_ini(text, file)) {
    std::string name = section.name;
    if (const auto colon = name.find(':'); colon != std::string::npos) {
      const std::string_view written = section.name;
      name = fmt::format("{}:{}", trim(written.substr(0, colon)), trim(written.substr(colon + 1)));
      if (name == "chain:" || name == "token:") invalid("{}: [{}] needs a name after the colon", section.place, name);
    }
    for (const Setting& setting : section.settings) declare_url_password(setting.value);
    auto& settings = sections_[name];
    settings.insert(settings.end(), section.settings.begin(), section.settings.end());
  }
}

void Settings::add_file(const std::string& path) {
  add_text(read_file(path), path);
  files_.push_back(path);
}

std::vector<Setting> Settings::entries(const std::string& section) const {
  const auto found = sections_.find(section);
  return found == sections_.end() ? std::vector<Setting>() : found->second;
}

Options& Settings::own(const std::string& section) { return own_.try_emplace(section, entries(section)).first->second; }

Options& Settings::shared(const std::string& section) {
  return shared_.try_emplace(section, entries(section)).first->second;
}

std::vector<std::string> Settings::names_of(std::string_view kind) const {
  const std::string prefix = std::string(kind) + ':';
  std::vector<std::string> names;
  for (const auto& [section, settings] : sections_) {
    if (section.starts_with(prefix)) names.push_back(section.substr(prefix.size()));
  }
  return names;
}

void Settings::reject_unknown() const {
  for (const auto& [section, options] : own_) options.reject_unknown();
}

std::vector<std::string> Settings::misspelt() const {
  std::vector<std::string> known;
  for (const auto& entry : own_) known.push_back(entry.first);
  std::vector<std::string> lines;
  for (const std::string& section : ignored()) {
    // Other programs have sections such as [api_database] and [filter_scheduler].
    const std::string advice = section.find('_') == std::string::npos ? suggestion(section, known) : "";
    if (!advice.empty()) lines.push_back(fmt::format("the section {} is ignored{}", quote(section), advice));
  }
  return lines;
}

std::vector<std::string> Settings::ignored() const {
  std::vector<std::string> names;
  for (const auto& [section, settings] : sections_) {
    if (!own_.contains(section) && !shared_.contains(section)) names.push_back(section);
  }
  return names;
}

}  // namespace berth
