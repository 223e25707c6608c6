#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/commands.h"

namespace berth::cli {
namespace {

// Holds what the flags are read into, and the command that they chose.
class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1)->set_version_flag("--version", version());
    app_.failure_message(CLI::FailureMessage::simple);
    add_service_commands();
    add_database_commands();
  }

  int run(int argc, char** argv) {
    try {
      if (argc == 1) throw CLI::CallForHelp();
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    return chosen_();
  }

 private:
  static std::string version() { return fmt::format("berth {} (build {})", kVersion, kBuildId); }

  CLI::App& command(CLI::App& parent, const std::string& name, const std::string& description,
                    std::function<int()> action) {
    CLI::App& added = *parent.add_subcommand(name, description);
    added.set_version_flag("--version", version());
    if (action) added.callback([this, action = std::move(action)] { chosen_ = action; });
    return added;
  }

  CLI::App& with_config(CLI::App& command) {
    command.add_option("--config", sources_.config_files, "A configuration file; later ones override earlier ones")
        ->type_name("FILE")
        ->allow_extra_args(false);
    return command;
  }

  CLI::App& with_database(CLI::App& command) {
    with_config(command).add_option("--db", sources_.database, "The ledger (default: berth.db)")->type_name("FILE");
    return command;
  }

  void add_service_commands() {
    with_database(command(app_, "serve", "Run the service", [this] { return serve(sources_); }))
        .add_option("--listen", sources_.listen, "Where to listen (default: 127.0.0.1:8778)")
        ->type_name("HOST:PORT");
    command(app_, "demo", "Place the example workloads, and compare the layouts", demo);
    with_config(command(app_, "plugins", "List the filters and weighers", [this] { return list_plugins(sources_); }));
    command(app_, "check-config", "Check configuration files without serving",
            [this] { return check_config(sources_); })
        .add_option("FILE", sources_.config_files, "Later files override earlier ones")
        ->required();
    auto& token = command(app_, "token", "Make a token, and its lines for the configuration",
                          [this] { return make_token(name_, role_); });
    token.add_option("NAME", name_, "Who it is for; the log shows this")->required();
    token.add_option("--role", role_, "What it may do")->required()->check(CLI::IsMember(kTokenRoles));
  }

  void add_database_commands() {
    CLI::App& db = *command(app_, "db", "Look after the database", nullptr).require_subcommand(1);
    with_database(command(db, "backup", "Copy the ledger, also while it is served",
                          [this] { return back_up_database(sources_, target_); }))
        .add_option("TO,--to", target_, "A new file")
        ->required();
    with_database(command(db, "check", "Check the file and the ledger in it", [this] {
      return check_database(sources_);
    })).add_option("FILE", sources_.database, "The same as --db");
  }

  CLI::App app_{"berth places virtual machines where they slow each other down least.", "berth"};
  std::function<int()> chosen_;
  Sources sources_;
  std::string name_;
  std::string role_;
  std::string target_;
};

}  // namespace
}  // namespace berth::cli

int main(int argc, char** argv) {
  // A closed pipe or a file at its size limit should fail a write, not end the program.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return berth::cli::CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "berth: %s\n", error.what());
    return 1;
  }
}
