#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "tests/db/ledger_fixture.h"

namespace berth {
namespace {

using testing::HasSubstr;

class Refusal : public LedgerTest {
 protected:
  [[nodiscard]] std::string contents() const {
    std::ostringstream bytes;
    std::ostringstream log;
    bytes << std::ifstream(path_).rdbuf();
    log << std::ifstream(path_ + "-wal").rdbuf();
    return bytes.str() + log.str();
  }
  void flip_log_byte(std::streamoff offset) const {
    std::fstream log(path_ + "-wal");
    const int byte = log.seekg(offset).get();
    log.seekp(offset).put(static_cast<char>(~byte));
  }
  static void expect_refused(const std::string& path, const char* reason) {
    EXPECT_THAT([&] { open_sqlite_store(path); }, testing::ThrowsMessage<Error>(HasSubstr(reason)));
  }
  void expect_refused_untouched(const char* reason) const {
    const auto before = contents();
    expect_refused(path_, reason);
    EXPECT_THAT(check_sqlite(path_), testing::Not(testing::IsEmpty()));
    EXPECT_TRUE(contents() == before);
  }
};

TEST_F(Refusal, ASecondServerByAnyPathButNotAReader) {
  std::filesystem::create_symlink("ledger.db", folder_ + "/link.db");
  const auto store = open_sqlite_store(folder_ + "/link.db");
  commit(*store, every_kind_of_change());
  for (const auto& path : {path_, folder_ + "/link.db", std::filesystem::relative(path_).string()}) {
    expect_refused(path, "another berth server");
  }
  EXPECT_EQ(dump(read_sqlite_ledger(path_)), dump(expected_));
  EXPECT_THAT(check_sqlite(path_), testing::IsEmpty());
}

TEST_F(Refusal, EndsWhenTheServerIsKilled) {
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    const auto store = open_sqlite_store(path_);
    store->commit(every_kind_of_change());
    raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  for (const auto& change : every_kind_of_change()) expected_.apply(change);
  EXPECT_EQ(dump(open_sqlite_store(path_)->load()), dump(expected_));
}

TEST_F(Refusal, AFileThatIsNoDatabase) {
  for (const char* text : {"\n", "name,vcpus\nnode-1,64\n"}) {
    std::ofstream(path_) << text;
    expect_refused_untouched("is not a");
  }
}

TEST_F(Refusal, AnotherProgramsDatabase) {
  edit("CREATE TABLE recipes (name)");
  expect_refused_untouched("not a berth database");
}

TEST_F(Refusal, ATruncatedFile) {
  make_sample_ledger();
  std::filesystem::resize_file(path_, std::filesystem::file_size(path_) / 2);
  expect_refused_untouched("corrupt");
}

TEST_F(Refusal, AFileThatLacksOnlyItsLastByte) {
  make_sample_ledger();
  std::filesystem::resize_file(path_, std::filesystem::file_size(path_) - 1);
  expect_refused_untouched("middle of a page");
}

TEST_F(Refusal, AnEmptiedFileWhoseLogSQLiteWouldDelete) {
  copy_fixture("killed.sqlite");
  std::filesystem::resize_file(path_, 0);
  expect_refused_untouched("its -wal file is not");
}

TEST_F(Refusal, ABackupRestoredBesideTheOldLog) {
  copy_fixture("killed.sqlite");
  back_up_sqlite(path_, folder_ + "/backup");
  std::filesystem::rename(folder_ + "/backup", path_);
  expect_refused_untouched("left from another database");
}

TEST_F(Refusal, ALogDamagedBeforeItsLastCommit) {
  // The magic number, the page size, the salt; then the first frame's page number, salt, checksum and page.
  for (const int offset : {0, 10, 17, 35, 41, 50, 1000}) {
    SCOPED_TRACE(offset);
    copy_fixture("killed.sqlite");
    flip_log_byte(offset);
    expect_refused_untouched("-wal file is damaged");
  }
}

TEST_F(Refusal, ButNotALogWhoseLastCommitIsTorn) {
  constexpr std::streamoff kFrame = 4096 + 24;
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(fixture("killed.sqlite-wal")));
  // The last commit has several frames, which a power cut may have stored in any order.
  for (const auto offset : {size - 1, size - kFrame - 1}) {
    copy_fixture("killed.sqlite");
    flip_log_byte(offset);
    EXPECT_THAT(check_sqlite(path_), testing::IsEmpty());
    EXPECT_EQ(ask("SELECT count(*) FROM journal"), "2");
  }
}

TEST_F(Refusal, RowsThatMakeNoLedger) {
  const std::pair<const char*, const char*> cases[] = {
      {"PRAGMA user_version = 99", "newer berth"},
      {"UPDATE documents SET text = text || ' '", "checksum of document"},
      {"UPDATE documents SET key = key || 'x'", "checksum of document"},
      {"UPDATE documents SET kind = kind || 'x'", "checksum of document"},
      {"INSERT INTO journal VALUES (1, 1, 'this is no change')", "checksum"},
      {"UPDATE providers SET parent = uuid WHERE name = '007'", "parent of provider 007"},
      {"UPDATE allocations SET provider = consumer", "has no provider"},
      {"UPDATE allocations SET provider = 'x'", "not a UUID"},
      {"DELETE FROM consumers", "table allocations"},
      {"DELETE FROM allocations", "holds nothing"},
      {"UPDATE inventories SET step_size = 0", "step size"},
      {"DROP TABLE classes", "corrupt: no such table"},
  };
  for (const auto& [sql, reason] : cases) {
    SCOPED_TRACE(sql);
    std::filesystem::remove(path_);
    make_sample_ledger();
    edit(sql);
    expect_refused_untouched(reason);
  }
}

TEST_F(Refusal, CheckFindsAMissingInventory) {
  make_sample_ledger();
  edit("DELETE FROM inventories WHERE resource = 'DISK_GB'");
  EXPECT_THAT(check_sqlite(path_), testing::ElementsAre(HasSubstr("holds DISK_GB")));
}

TEST_F(Refusal, ReadersCreateNothing) {
  EXPECT_THROW(read_sqlite_ledger(path_), Error);
  EXPECT_THROW(check_sqlite(path_), Error);
  EXPECT_THROW(back_up_sqlite(path_, folder_ + "/copy"), Error);
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
}

}  // namespace
}  // namespace berth
