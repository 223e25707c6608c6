// The plugins that this process knows. Safe on any thread.
#pragma once

#include <map>
#include <string>

#include "core/plugin.h"

namespace berth {

struct PluginEntry {
  Factory<Filter> filter = nullptr;
  Factory<Weigher> weigher = nullptr;
  std::string filter_description;
  std::string weigher_description;
};

// By name. Throws Error if two built-in plugins took the same one.
std::map<std::string, PluginEntry> registered_plugins();

// Adds the plugins of a shared object, all or none; loading one again does nothing. It is never unloaded,
// because a chain in use may still hold its code. Throws Error.
void load_plugin_library(const std::string& path);

}  // namespace berth
