// The client's commands, as data from which main.cpp makes the command line.
#pragma once

#include "cli/client/requests.h"

namespace berth::cli {

struct ClientVerb {
  const char* name;
  const char* help;
  std::vector<ClientFlag> flags;
  ClientStatus (*run)(Remote& remote);
};

struct ClientNoun {
  const char* name;
  const char* help;
  std::vector<ClientVerb> verbs;  // The first is the default.
};

std::vector<ClientNoun> client_nouns();
// Returns the exit status.
int run_verb(const ClientVerb& verb, Arguments arguments);

}  // namespace berth::cli
