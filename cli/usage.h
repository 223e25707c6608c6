// What a wrong command line is told. Only main.cpp includes this, since CLI11 is slow to compile.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/advice.h"

namespace berth::cli {

inline std::string usage_error(const CLI::App* root, const CLI::Error& error) {
  const CLI::App* command = root;
  std::string path = root->get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  std::vector<std::string> commands;
  for (const CLI::App* each : command->get_subcommands({})) commands.push_back(each->get_name());
  std::vector<std::string> flags;
  for (const CLI::Option* option : command->get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }

  // CLI11 names what is missing first, though a misspelling is usually why it is missing.
  std::string problem = error.what();
  if (const auto strays = root->remaining(true); !strays.empty()) {
    const std::string& stray = strays.front();
    if (stray.starts_with('-')) {
      const std::string flag = stray.substr(0, stray.find('='));  // The value may be a secret.
      problem = fmt::format("unknown option {}{}", quote(flag), near_suggestion(flag, flags));
    } else if (commands.empty()) {
      problem = fmt::format("one argument too many: {}", quote(stray));
    } else {
      problem = fmt::format("unknown command {}{}", quote(stray), near_suggestion(stray, commands));
      for (const CLI::App* noun : command->get_subcommands({})) {
        if (noun->get_subcommands([&](const CLI::App* verb) { return verb->get_name() == stray; }).empty()) continue;
        problem = fmt::format("unknown command {}; did you mean '{} {}'?", quote(stray), noun->get_name(), stray);
        break;
      }
    }
  } else if (!commands.empty()) {
    problem = "a command must follow";
  }
  return fmt::format("{0}: {1}\n{2}: {3}\nRun '{0} --help' for more.\n", path, problem,
                     commands.empty() ? "Options" : "Commands", join(commands.empty() ? flags : commands));
}

}  // namespace berth::cli
