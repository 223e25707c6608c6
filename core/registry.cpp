#include "core/registry.h"

#include <dlfcn.h>

#include <mutex>

namespace berth {
namespace {

struct Registry {
  // Recursive because loading a library runs its registrations on the loading thread.
  std::recursive_mutex mutex;
  std::map<std::string, PluginEntry> plugins;
  std::size_t registrations = 0;
  // Registrations run before main or inside dlopen, where they cannot throw.
  std::string problem;
  // The outcome of each library's only load; empty for success.
  std::map<void*, std::string> libraries;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

void register_plugin(const char* build_id, const char* name, const char* description, Factory<Filter> filter,
                     Factory<Weigher> weigher) noexcept {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  ++all.registrations;
  if (std::string_view(build_id) != kBuildId) {
    all.problem = fmt::format("it was built for build {} and this is {}; rebuild it against this berth's headers",
                              build_id, kBuildId);
    return;
  }
  PluginEntry& entry = all.plugins[name];
  if (filter != nullptr ? entry.filter != nullptr : entry.weigher != nullptr) {
    all.problem = fmt::format("there is already a {} named '{}'", filter != nullptr ? "filter" : "weigher", name);
  } else if (filter != nullptr) {
    entry.filter = filter;
    entry.filter_description = description;
  } else {
    entry.weigher = weigher;
    entry.weigher_description = description;
  }
}

std::map<std::string, PluginEntry> registered_plugins() {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  if (!all.problem.empty()) invalid("{}", all.problem);
  return all.plugins;
}

void load_plugin_library(const std::string& path) {
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  auto before = registered_plugins();
  const auto registrations_before = all.registrations;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(Fault::kInvalid, path.starts_with('/') ? Cause::kOther : Cause::kNoLibrary, "cannot load {}", dlerror());
  }
  if (all.registrations == registrations_before && !all.libraries.contains(library)) {
    all.problem = "it registers no plugin";
  }
  if (!all.problem.empty()) all.plugins = std::move(before);
  const auto& outcome = all.libraries.try_emplace(library, std::exchange(all.problem, {})).first->second;
  if (!outcome.empty()) invalid("cannot load {}: {}", path, outcome);
}

}  // namespace berth
