// A fleet with transactions and configured chains, but no threads or database.
#pragma once

#include "service/config/config.h"
#include "service/ledger/transaction.h"
#include "tests/support/fleets.h"

namespace berth {

inline Config test_config(std::string_view text = {}) {
  Settings settings;
  settings.add_text(text, "test.conf");
  return read_config(std::move(settings));
}

struct TestLedger {
  explicit TestLedger(std::string_view config_text = {}) : config(test_config(config_text)) {}
  TestLedger(const TestLedger&) = delete;

  Config config;
  Fleet fleet;
  std::vector<Change> changes;
  Transaction transaction{fleet, changes, 1000};
};

}  // namespace berth
