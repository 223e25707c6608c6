// A ledger file in a folder of its own, and the fleet that it ought to hold.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "db/sqlite_connection.h"
#include "db/sqlite_store.h"
#include "tests/db/sample_changes.h"
#include "tests/support/fleet_dump.h"

namespace berth {

class LedgerTest : public testing::Test {
 protected:
  ~LedgerTest() override { std::filesystem::remove_all(folder_); }

  void commit(Store& store, const std::vector<Change>& changes) {
    store.commit(changes);
    for (const auto& change : changes) expected_.apply(change);
  }
  void make_sample_ledger() { commit(*open_sqlite_store(path_), every_kind_of_change()); }
  [[nodiscard]] std::string ask(const char* sql) const { return db::Connection(path_, SQLITE_OPEN_READONLY).text(sql); }
  void edit(const std::string& sql) const {
    db::Connection(path_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE).execute(sql);
  }
  // What a server would find after a crash at this moment.
  [[nodiscard]] Fleet after_crash() const {
    const std::string copy = folder_ + "/crashed.db";
    for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(copy + suffix);
    for (const char* suffix : {"", "-wal"}) std::filesystem::copy_file(path_ + suffix, copy + suffix);
    return read_sqlite_ledger(copy);
  }

  static std::string make_folder() {
    // Memory is quickest, and these tests inject their own failures to sync.
    std::string name = (std::filesystem::exists("/dev/shm") ? "/dev/shm/" : testing::TempDir()) + "berth-db-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    return name;
  }

  std::string folder_ = make_folder();
  std::string path_ = folder_ + "/ledger.db";
  Fleet expected_;
};

}  // namespace berth
