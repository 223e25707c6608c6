// A ledger file in a folder of its own, and the fleet that it ought to hold.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "db/postgres/connection.h"
#include "db/sqlite/connection.h"
#include "db/sqlite/store.h"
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

  // Each is a schema of its own. Empty if the test program was given no server.
  static std::string new_postgres_ledger() {
    static int count = 0;
    const char* url = std::getenv("BERTH_TEST_POSTGRES");
    if (url == nullptr) return "";
    const std::string schema = "suite" + std::to_string(++count);
    pg::Connection(url).execute("CREATE SCHEMA " + schema);
    return url + ("&options=-csearch_path%3D" + schema);
  }

  static std::string fixture(const std::string& name) { return BERTH_SOURCE_DIR "/tests/fixtures/ledger/" + name; }
  // In place of the ledger, with its log if it has one.
  void copy_fixture(const std::string& name) const {
    for (const char* suffix : {"", "-wal", "-shm"}) {
      std::filesystem::remove(path_ + suffix);
      if (std::filesystem::exists(fixture(name + suffix)))
        std::ofstream(path_ + suffix) << std::ifstream(fixture(name + suffix)).rdbuf();
    }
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
