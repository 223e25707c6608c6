// Timelines, advice and the report.
#pragma once

#include "cli/client/verbs.h"

namespace berth::cli {

ClientVerb node_timeline_verb();
ClientVerb workload_timeline_verb();
std::vector<ClientVerb> advice_verbs();
std::vector<ClientVerb> report_verbs();

}  // namespace berth::cli
