// How far Prometheus has been read. It is kept in the ledger, so that a restart or a new leader reads only the gap.
#pragma once

#include <set>

#include "service/config/prometheus.h"
#include "service/ledger/transaction.h"

namespace berth::prom {

using SubjectIds = std::set<Uuid>;

// History is read in passes, each from the present backwards, for the nodes and workloads that have had none.
struct Progress {
  std::string source;       // A digest of what is read.
  Timestamp newest = 0;     // The last step that was read for all; 0 if none was.
  std::int64_t pass = 0;    // The latest one's number.
  Timestamp pass_from = 0;  // It has yet to read from here up to before `pass_until`. Both are whole hours.
  Timestamp pass_until = 0;

  [[nodiscard]] bool is_in_pass() const { return pass_from < pass_until; }
};

// With another server or other queries, nothing has been read yet.
Progress load_progress(const Fleet& fleet, const PrometheusConfig& config);
void store_progress(Transaction& transaction, const Progress& progress);

// Those that no pass has taken on.
SubjectIds find_newcomers(const Fleet& fleet);
SubjectIds members_of_pass(const Fleet& fleet, std::int64_t pass);
// It also forgets those that have left the ledger.
void enrol_in_pass(Transaction& transaction, const SubjectIds& members, std::int64_t pass);

}  // namespace berth::prom
