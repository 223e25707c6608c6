// Completion for bash, from the command line's own tree. Only main.cpp includes this.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>

namespace berth::cli {

inline std::string completion_cases(const CLI::App& command, const std::string& path) {
  std::string words;
  std::string below;
  for (const CLI::App* each : command.get_subcommands({})) {
    words += ' ' + each->get_name();
    below += completion_cases(*each, path + ' ' + each->get_name());
  }
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) words += " --" + name;
  }
  return fmt::format("{}    '{} '*) words='{}' ;;\n", below, path, words.substr(1));
}

inline int print_completion(const CLI::App& root) {
  fmt::print(R"(_berth() {{
  local words
  case "berth ${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _berth berth
)",
             completion_cases(root, "berth"));
  return 0;
}

}  // namespace berth::cli
