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
    bytes << std::ifstream(path_, std::ios::binary).rdbuf();
    return bytes.str();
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
  expect_refused_untouched("malformed");
}

TEST_F(Refusal, RowsThatMakeNoLedger) {
  const std::pair<const char*, const char*> cases[] = {
      {"PRAGMA user_version = 2", "newer berth"},
      {"INSERT INTO journal VALUES (1, 1, 'this is no change')", "checksum"},
      {"UPDATE providers SET parent = uuid WHERE name = '007'", "parent of provider 007"},
      {"UPDATE allocations SET provider = consumer", "has no provider"},
      {"UPDATE allocations SET provider = 'x'", "not a UUID"},
      {"DELETE FROM consumers", "table allocations"},
      {"DELETE FROM allocations", "holds nothing"},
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
