// The subcommands. Each returns the exit status, or throws Error. main.cpp reads the command line.
#pragma once

#include <string>
#include <vector>

#include "db/database.h"
#include "http/server.h"
#include "service/config/config.h"

namespace berth::cli {

// The flags that say where the configuration and the ledger are.
struct Sources {
  std::vector<std::string> config_files;
  std::string listen;
  std::string database;
};

struct SimulateOptions {
  std::string scenario;
  std::string report;
  std::string seed;
};

// Flags override files.
Config load_config(const Sources& sources);
http::ServerOptions server_options(const ServerConfig& server);
std::string server_url(const ServerConfig& server, std::uint16_t port);

int serve(const Sources& sources);
int simulate(const SimulateOptions& options);
int list_plugins(const Sources& sources);
int check_config(const Sources& sources);
int make_token(const std::string& name, const std::string& role);
int back_up_database(const Sources& sources, const std::string& target);
int copy_database(const std::string& from, const std::string& to);
int check_database(const Sources& sources);

}  // namespace berth::cli
