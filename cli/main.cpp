#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <ranges>
#include <sstream>

#include "agent/calibration/spec.h"
#include "base/secrecy.h"
#include "base/text.h"
#include "cli/advice.h"
#include "cli/agent.h"
#include "cli/calibrate.h"
#include "cli/client/verbs.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/demo/demo.h"
#include "cli/models.h"
#include "cli/transfer.h"
#include "cli/usage.h"

namespace berth::cli {
namespace {

// Holds what the flags are read into, and the command that they chose.
class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1)->set_version_flag("--version", version());
    app_.failure_message(usage_error);
    add_service_commands();
    for (const ClientNoun& noun : nouns_) add_client_commands(noun);
    command(app_, "completion", "Print a script that completes commands in bash",
            [this] { return print_completion(app_); });
    add_simulate_command();
    add_database_commands();
    add_transfer_commands();
    add_agent_command();
    add_calibrate_command();
    add_model_commands();
    // Last, or every command would inherit it.
    app_.footer("Start with 'berth demo' or 'berth serve'. 'berth COMMAND --help' and 'man berth' say more.");
  }

  int run(int argc, char** argv) {
    // CLI11 takes them last first.
    std::vector<std::string> arguments(std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1));
    if (arguments.empty()) arguments.emplace_back("help");
    if (const std::string first = arguments.back(); first == "help" || first == "version") {
      arguments.pop_back();
      arguments.insert(arguments.begin(), "--" + first);
    }
    put_verb_first(arguments);
    std::ranges::for_each(arguments, declare_url_password);
    try {
      app_.parse(arguments);
    } catch (const CLI::ParseError& error) {
      std::ostringstream complaint;
      const int status = app_.exit(error, std::cout, complaint);
      std::cerr << without_declared_secrets(complaint.str());
      return status == 0 ? 0 : 2;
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
    with_config(command)
        .add_option("--db", sources_.database, "The ledger: a file, or postgresql://... (default: berth.db)")
        ->type_name("FILE|URL");
    return command;
  }

  void add_service_commands() {
    with_database(command(app_, "serve", "Run the service", [this] { return serve(sources_); }))
        .add_option("--listen", sources_.listen, "Where to listen (default: 127.0.0.1:8778)")
        ->type_name("HOST:PORT");
    auto& example = command(app_, "demo", "Plan for a made-up fleet from its history, then serve a dashboard",
                            [this] { return demo(demo_); });
    example.add_option("--listen", demo_.listen, "Where to listen (default: 127.0.0.1:8778)")->type_name("HOST:PORT");
    example.add_option("--nodes", demo_.nodes, "Serve a living fleet of so many nodes, with classes, instead")
        ->check(CLI::Range(1, 100'000));
    example.add_flag("--no-serve", demo_.no_serve, "Only print the plan and the comparison");
    example.add_option("--print", demo_.print, "Only print a file of the dense fleet, to send to a server")
        ->check(CLI::IsMember({"hosts", "vms", "history"}));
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

  // So that `berth events` lists, and a flag may stand before the verb.
  void put_verb_first(std::vector<std::string>& last_first) const {
    const auto noun = std::ranges::find(nouns_, last_first.back(), &ClientNoun::name);
    const auto asks_for_help = [](const std::string& word) {
      return word == "--help" || word == "-h" || word == "--version";
    };
    if (noun == nouns_.end() || std::ranges::any_of(last_first, asks_for_help)) return;
    if (last_first.size() > 1 && !last_first[last_first.size() - 2].starts_with('-')) return;
    const auto verb =
        std::ranges::find_first_of(last_first | std::views::reverse, noun->verbs, {}, {}, &ClientVerb::name);
    const std::string name = verb != last_first.rend() ? *verb : noun->verbs.front().name;
    if (verb != last_first.rend()) last_first.erase(std::prev(verb.base()));
    last_first.insert(last_first.end() - 1, name);
  }

  void add_client_commands(const ClientNoun& noun) {
    CLI::App& group = *command(app_, noun.name, noun.help, nullptr).require_subcommand(1);
    for (const ClientVerb& verb : noun.verbs) {
      CLI::App& added = command(group, verb.name, verb.help, [this, &verb] { return run_verb(verb, client_); });
      const auto option = [&](const ClientFlag& flag) {
        std::vector<std::string>& values = client_[flag.name];
        if (flag.type == nullptr)
          return added.add_flag_callback(flag.name, [&values] { values = {"true"}; }, flag.help);
        CLI::Option* made =
            added.add_option(flag.name, values, flag.help)->type_name(flag.type)->allow_extra_args(false);
        if (std::string_view(flag.type) == "N") made->check(CLI::Range(0, 1'000'000'000));
        return flag.name[0] == '-' ? made : made->required()->expected(1);
      };
      std::ranges::for_each(verb.flags, option);
      option({"--url", "URL", "The running berth (default: http://127.0.0.1:8778)"})->envname("BERTH_URL");
      option({"--token", "TEXT", "Its token"})->envname("BERTH_TOKEN")->each(declare_secret);
      option({"--cafile", "FILE", "The authorities to trust"});
      option({"--format", "FORMAT", "table (default), json or csv"})->check(CLI::IsMember({"table", "json", "csv"}));
    }
  }

  void add_simulate_command() {
    auto& run =
        command(app_, "simulate", "Compare policies in simulated time", [this] { return simulate(simulation_); });
    run.add_option("SCENARIO", simulation_.scenario, "An INI file that names the fleet, trace and policies")
        ->required();
    run.add_option("--report", simulation_.report, "Write report.html and results.csv here")->type_name("DIR");
    run.add_option("--seed", simulation_.seed, "Overrides the scenario's seed")->type_name("N");
  }

  void add_database_commands() {
    CLI::App& db = *command(app_, "db", "Look after the database", nullptr).require_subcommand(1);
    with_database(command(db, "backup", "Copy the ledger, also while it is served",
                          [this] { return back_up_database(sources_, target_); }))
        .add_option("TO,--to", target_, "A new file")
        ->required();
    auto& copy = command(db, "copy", "Copy a ledger between SQLite and PostgreSQL",
                         [this] { return copy_database(sources_.database, target_); });
    copy.add_option("FROM,--from,--db", sources_.database, "A file, or postgresql://...")->required();
    copy.add_option("TO,--to", target_, "A new file, or an empty database")->required();
    with_database(command(db, "check", "Check the file and the ledger in it", [this] {
      return check_database(sources_);
    })).add_option("FILE", sources_.database, "The same as --db");
  }

  CLI::App& with_remote(CLI::App& command, const std::string& flag, const std::string& description) {
    command.add_option(flag, remote_.url, description)->type_name("URL")->required();
    command.add_option("--token", remote_.token, "Default: OS_TOKEN, a login from the OS_* variables, or admin")
        ->each(declare_secret);
    command.add_option("--cafile", remote_.client.ca_file, "The authorities to trust")->type_name("FILE");
    command.add_flag("--insecure", remote_.client.insecure, "Do not check the server's certificate");
    return command;
  }

  void add_transfer_commands() {
    auto& in = command(app_, "import", "Copy a Placement into an empty ledger",
                       [this] { return import_ledger(sources_, remote_); });
    with_remote(with_database(in), "--from", "The Placement to read");
    auto& verify = command(app_, "verify", "List the differences between the ledger and a Placement",
                           [this] { return verify_ledger(sources_, remote_, generations_); });
    with_remote(with_database(verify), "--against", "The Placement to read")
        .add_flag("--generations", generations_, "Count unequal generations as differences");
    auto& out = command(app_, "export", "Copy the ledger into a Placement",
                        [this] { return export_ledger(sources_, remote_, prune_); });
    with_remote(with_database(out), "--to", "The Placement to write")
        .add_flag("--prune", prune_, "Delete what only the Placement has");
    auto& audit = command(app_, "audit", "List allocations whose consumers are gone",
                          [this] { return audit_ledger(remote_, audit_); });
    with_remote(audit, "--url", "The running berth");
    audit.add_option("FILE", audit_.files, "The UUIDs of all live consumers; - for standard input")->required();
    audit.add_option("--grace", audit_.grace_seconds, "Spare what is more recent (default: 3600)")
        ->type_name("SECONDS");
    audit.add_flag("--delete", audit_.remove, "Delete the leaked allocations");
    audit.add_flag("--force", audit_.force, "Accept a list that names nothing in the ledger");
  }

  // Unlike CLI::Range, it refuses NaN.
  static CLI::Validator between(double least, double most) {
    const auto check = [=](const std::string& text) {
      const auto number = parse_number(text);
      return number && *number >= least && *number <= most
                 ? std::string()
                 : fmt::format("expected a number from {} to {}, not {}", least, most, quote(text));
    };
    return {check, ""};
  }

  void add_agent_command() {
    auto& added =
        command(app_, "agent", "Measure this host and its workloads for berth", [this] { return run_agent(agent_); });
    const auto option = [&](const char* flag, auto& target, const char* type, const char* description) {
      return added.add_option(flag, target, description)->type_name(type);
    };
    option("--url", agent_.url, "URL", "The running berth (default: http://127.0.0.1:8778)");
    auto* token = option("--token", agent_.token, "TEXT", "One with the telemetry role (default: BERTH_TOKEN)")
                      ->each(declare_secret);
    option("--token-file", agent_.token_file, "FILE", "Holds the token")->excludes(token);
    option("--cafile", agent_.ca_file, "FILE", "The authorities to trust");
    option("--node", agent_.node, "NAME", "The node's name or UUID (default: the host's name)");
    option("--interval", agent_.interval_seconds, "SECONDS", "Between samples (default: 1)")
        ->check(between(0.02, 3600));
    option("--cgroup", agent_.cgroups, "[NAME=]PATH", "A cgroup to watch, or a pattern such as 'jobs/*'");
    option("--discover", agent_.discover, "KIND,...", "What to find (default: all, or none with --cgroup)")
        ->delimiter(',')
        ->transform(CLI::IsMember({"libvirt", "pods", "scopes", "none"}, CLI::ignore_case));
    added.add_flag("--no-create-node", agent_.keep_node_out, "Wait for Nova or an admin to create the node");
    added.add_flag("--no-resctrl-groups", agent_.no_resctrl_groups, "Make no monitoring group for a machine");
    added.add_flag("--register-workloads", agent_.register_workloads,
                   "Record named cgroups and scopes that the ledger lacks; needs the scheduler role too");
    auto* cpus =
        option("--cpus", agent_.cpus, "LIST", "The CPUs that make up the node, such as 4-15,20 (default: all)");
    option("--node-exporter", agent_.node_exporter, "URL", "Take the node's metrics from Prometheus's node-exporter")
        ->excludes(cpus);
    option("--scale", agent_.scale_cpus, "CPUS", "100% for a workload without a limit (default: the host)")
        ->check(between(0.01, 65536));
    option("--link-speed", agent_.link_megabits, "MBIT/S", "If no driver states one (default: 1000)")
        ->check(between(1, 1e7));
    option("--memory-bandwidth", agent_.memory_gigabytes_per_second, "GB/S", "The host's peak (default: 50)")
        ->check(between(0.001, 1e6));
    option("--disk-bandwidth", agent_.disk_megabytes_per_second, "MB/S", "The disks' peak (default: 500)")
        ->check(between(0.001, 1e6));
    option("--perf-reads", agent_.perf_reads, "N", "Of the processor's counters in a round (default: 500; 0: none)")
        ->check(between(0, 1e6));
    option("--buffer", agent_.buffer_mb, "MB", "Samples kept through an outage (default: 16)")
        ->check(between(0.001, 4096));
    option("--root", agent_.root, "DIR", "Where the host's /proc, /sys and /run are");
    option("--rounds", agent_.rounds, "N", "Stop after this many samples")->check(between(1, 1e9));
    added.add_flag("--dry-run", agent_.dry_run, "Print the samples, and send nothing");
    added.add_flag("--once", agent_.once, "The same as --dry-run --rounds 1");
  }

  void add_calibrate_command() {
    auto& added = command(app_, "calibrate", "Measure how commands slow each other down on this machine",
                          [this] { return calibrate(calibrate_); });
    added.add_option("SPEC", calibrate_.spec_file, "An INI file with a command for each class")->required();
    added.add_option("--out", calibrate_.matrix_file, "The matrix, as CSV; its spread goes beside it")
        ->type_name("FILE")
        ->required();
    added.add_option("--repeats", calibrate_.repeats, "Runs of each pair (default: the spec's, or 5)")
        ->check(CLI::Range(1, calibration::kMaxRepeats));
    added.add_option("--budget", calibrate_.budget, "Measure only this many pairs, the most informative")
        ->type_name("PAIRS")
        ->check(CLI::Range(1, 1000000));
  }

  CLI::App& add_trainer(CLI::App& parent, const std::string& kind, const std::string& description) {
    auto& added = command(parent, kind, description, [this, kind] {
      models_.kind = kind;
      return train(models_);
    });
    added.add_option("DATA", models_.data_files, "CSV files")->required();
    added.add_option("--out", models_.model_file, "The model's file")->type_name("MODEL")->required();
    return added;
  }

  void add_model_commands() {
    CLI::App& trainers = *command(app_, "train", "Train a model on CSV files", nullptr).require_subcommand(1);
    add_trainer(trainers, "classifier", "Learn which resource a sample stresses, from a label column");
    add_trainer(trainers, "slowdown", "Learn pairs' slowdowns from solo profiles")
        .add_option("--model", models_.training.method,
                    "With or without DTW distances (default: whichever validates better)")
        ->transform(CLI::IsMember({"dtw", "means"}, CLI::ignore_case));
    auto& qoe = add_trainer(trainers, "qoe", "Learn quality of experience from metrics over time");
    qoe.add_option("--target", models_.training.target,
                   "The column to predict; several clients' scores, with commas between")
        ->type_name("COLUMN");
    qoe.add_option("--time", models_.training.time, "The column that orders the rows")->type_name("COLUMN");
    qoe.add_option("--ignore", models_.training.ignore, "Columns to leave out")
        ->type_name("COLUMN,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    qoe.add_option("--model", models_.training.method, "Keep this one (default: whichever validates best)")
        ->transform(CLI::IsMember({"ridge", "trees", "lstm", "blend"}, CLI::ignore_case));
    auto& apply =
        command(app_, "predict", "Print a model's prediction for each row", [this] { return predict(models_); });
    apply.add_option("MODEL", models_.model_file, "A file from berth train")->required();
    apply.add_option("DATA", models_.data_files, "A CSV file")->required()->expected(1);
    auto& trace =
        command(app_, "profile", "Find a trace's change points and levels", [this] { return profile(models_); });
    trace.add_option("TRACE", models_.data_files, "A CSV file of IADA's metrics")->required()->expected(1);
    trace.add_option("--model", models_.model_file, "A classifier (default: thresholds)")->type_name("FILE");
  }

  CLI::App app_{"berth places virtual machines where they slow each other down least.", "berth"};
  std::function<int()> chosen_;
  std::vector<ClientNoun> nouns_ = client_nouns();
  Arguments client_{{"--format", {"table"}}};
  Sources sources_;
  DemoOptions demo_;
  SimulateOptions simulation_;
  std::string name_;
  std::string role_;
  std::string target_;
  transfer::RemoteOptions remote_;
  AuditOptions audit_;
  AgentOptions agent_;
  CalibrateOptions calibrate_;
  ModelOptions models_;
  bool generations_ = false;
  bool prune_ = false;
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
    std::fprintf(stderr, "berth: %s\n", berth::cli::with_advice(error).c_str());
    return 1;
  }
}
