#include "db/sqlite/store.h"

#include <filesystem>

#include "db/assembly.h"
#include "db/change_codec.h"
#include "db/sqlite/checkpointer.h"
#include "db/sqlite/fold.h"
#include "db/sqlite/ledger_file.h"
#include "db/sqlite/load.h"
#include "db/sqlite/schema.h"
#include "db/sqlite/vetting.h"

namespace berth {
namespace db {
namespace {

// A journal row weighs one for each change and for each kibibyte, so large documents count too.
constexpr std::int64_t kBytesPerWeight = 1024;
constexpr std::int64_t kSliceWeight = 512;
constexpr std::int64_t kMostBacklog = 32768;
constexpr std::string_view kInMemory = ":memory:";

using Mode = SqlTransaction::Mode;

// Runs `work`, and names the file in any error.
template <typename Work>
auto on_database(const std::string& path, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(Fault::kUnavailable, error.cause(), "database {}: {}", path, error.what());
  }
}

// A large slice writes each table page once for many changes, but holds up the commit that it shares. Large commits
// mean that requests are queueing anyway, so a slice weighs as much as the recent commits: one burst hardly moves it.
class SliceSizer {
 public:
  std::int64_t slice_beside(std::int64_t weight) {
    recent_ = std::min(recent_ - (recent_ / kCommitsPerSlice) + weight, kLargestSlice);
    return std::max(recent_, 2 * weight);
  }

 private:
  static constexpr std::int64_t kCommitsPerSlice = 64;
  static constexpr std::int64_t kLargestSlice = 4096;

  std::int64_t recent_ = 0;
};

// A write that failed left no whole commit in the log. Any other failure, above all a sync's, may have.
bool failed_to_write(const SqliteError& error) {
  return error.result() == SQLITE_FULL || error.result() == SQLITE_IOERR_WRITE;
}

class SqliteStore final : public Store {
 public:
  SqliteStore(std::string path, const std::string& vfs) : path_(std::move(path)) {
    const std::string file = path_ == kInMemory ? path_ : true_path(path_);
    if (file != kInMemory) {
      lock_.emplace(file);
      if (!create_private_file(file)) vetted_ = vet_file(file, vfs);
    }
    sql_ = std::make_unique<Connection>(file, SQLITE_OPEN_READWRITE, vfs);
    configure();
    migrate(*sql_);
    // A server that was killed may have left a commit that is written but not synced.
    if (vetted_) settle();
    count_backlog();
    if (lock_) checkpointer_.emplace(*sql_, file, vfs);
  }
  SqliteStore(const SqliteStore&) = delete;
  SqliteStore& operator=(const SqliteStore&) = delete;

  ~SqliteStore() override {
    checkpointer_.reset();
    try {
      recover();
      while (backlog_ > 0) write([this] { return -fold(kMostBacklog); });
      sqlite3_busy_timeout(sql_->handle(), 0);  // A reader must not hold up the stop.
      sql_->execute("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): what is not folded is safe in the journal.
    }
  }

  Fleet load() override {
    return on_database(path_, [this] {
      if (vetted_) return *std::exchange(vetted_, std::nullopt);
      recover();
      const SqlTransaction snapshot(*sql_, Mode::kRead);
      return load_fleet(*sql_);
    });
  }

  void commit(std::span<const Change> changes) override {
    if (changes.empty()) return;
    vetted_.reset();
    encode_changes(changes, encoded_);
    const std::int64_t weight = std::ssize(changes) + (std::ssize(encoded_) / kBytesPerWeight);
    const std::int64_t slice = sizer_.slice_beside(weight);
    on_database(path_, [&] {
      write([&] {
        // Folding at least as much as is added bounds the journal, and shares this commit's sync.
        const auto folded = backlog_ > kMostBacklog ? fold(slice) : 0;
        sql_->run("INSERT INTO journal (weight, changes) VALUES (?, ?)", weight, Blob{encoded_});
        return weight - folded;
      });
    });
  }

  bool tidy() override {
    if (backlog_ > 0) on_database(path_, [this] { write([this] { return -fold(kSliceWeight); }); });
    return backlog_ > 0;
  }

  std::int64_t journal_length() override {
    return sql_->integer("SELECT (SELECT max(rowid) FROM journal) - (SELECT min(rowid) FROM journal) + 1");
  }

 private:
  void configure() {
    if (lock_ && sql_->text("PRAGMA journal_mode") != "wal") {
      // By way of MEMORY, so that a crash leaves no rollback journal, which `vet_file` could not read past.
      sql_->execute("PRAGMA synchronous = FULL; PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL");
      if (sql_->text("PRAGMA journal_mode") != "wal") fail(Fault::kUnavailable, "it cannot be put in WAL mode");
    }
    sql_->execute(
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
        "PRAGMA cache_size = -32768; PRAGMA journal_size_limit = 67108864");
  }

  void count_backlog() { backlog_ = sql_->integer("SELECT sum(weight) FROM journal"); }

  std::int64_t fold(std::int64_t budget) {
    const auto folded = fold_journal(*sql_, budget);
    return folded < budget ? backlog_ : folded;  // Short of the budget, the journal is empty.
  }

  // One transaction. `work` returns the change in the backlog.
  template <typename Work>
  void write(Work work) {
    SqlTransaction transaction(*sql_, Mode::kWrite);
    const std::int64_t growth = work();
    try {
      transaction.commit();
    } catch (const SqliteError& error) {
      failed_ = true;
      in_doubt_ = in_doubt_ || !failed_to_write(error);
      throw;
    }
    failed_ = in_doubt_ = false;
    backlog_ += growth;
  }

  // A commit whose sync failed is hidden from readers but still in the log, where recovery after a crash would find
  // it. The next commit overwrites it, so make one. A full disk is no obstacle unless something is in doubt.
  void settle() {
    try {
      sql_->execute(fmt::format("PRAGMA user_version = {}", latest_format()));
      failed_ = in_doubt_ = false;
    } catch (const SqliteError& error) {
      if (in_doubt_ || !failed_to_write(error)) throw;
    }
  }

  void recover() {
    if (!failed_) return;
    settle();
    count_backlog();
  }

  std::string path_;
  std::optional<ServerLock> lock_;  // Before the connection, so that it is released after it.
  std::unique_ptr<Connection> sql_;
  std::optional<Checkpointer> checkpointer_;
  std::optional<Fleet> vetted_;  // Opening has read everything, so the first `load` need not.
  std::string encoded_;
  SliceSizer sizer_;
  std::int64_t backlog_ = 0;
  bool failed_ = false;    // The last commit failed,
  bool in_doubt_ = false;  // and may be whole in the log.
};

std::string existing_file(const std::string& path) {
  std::string file = true_path(path);
  if (std::error_code error; !std::filesystem::exists(file, error))
    fail(Fault::kUnavailable, Cause::kNoLedger, "there is no such file");
  return file;
}

Connection open_to_read(const std::string& path) {
  Connection reader = open_reader(existing_file(path));
  if (format_of(reader) == 0) fail(Fault::kUnavailable, "it is empty");
  return reader;
}

void copy_database(Connection& source, const std::string& file) {
  Connection target(file, SQLITE_OPEN_READWRITE);
  target.execute("PRAGMA synchronous = FULL");
  sqlite3_backup* backup = sqlite3_backup_init(target.handle(), "main", source.handle(), "main");
  if (backup == nullptr) throw_last_error(target.handle());
  // All in one step, from one snapshot: in several, every commit by the server would restart it.
  const int result = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (result != SQLITE_DONE) fail(Fault::kUnavailable, "cannot copy it to {}: {}", file, sqlite3_errstr(result));
  // Out of WAL mode, the copy can be read where nothing can be written.
  target.execute("PRAGMA journal_mode = DELETE");
}

}  // namespace
}  // namespace db

std::unique_ptr<Store> open_sqlite_store(const std::string& path, const std::string& vfs) {
  return db::on_database(path, [&] { return std::make_unique<db::SqliteStore>(path, vfs); });
}

Fleet read_sqlite_ledger(const std::string& path) {
  return db::on_database(path, [&] {
    auto reader = db::open_to_read(path);
    const db::SqlTransaction snapshot(reader, db::Mode::kRead);
    return db::load_unvetted_fleet(reader);
  });
}

void back_up_sqlite(const std::string& path, const std::string& to) {
  db::on_database(path, [&] {
    // Pages are copied unread, and a damaged backup must not displace a good one.
    db::vet_file(db::existing_file(path));
    auto reader = db::open_to_read(path);
    const std::string file = db::true_path(to);
    if (!db::create_private_file(file))
      fail(Fault::kUnavailable, Cause::kFileExists, "cannot copy it to {}, which already exists", to);
    try {
      db::copy_database(reader, file);
    } catch (const Error&) {
      std::error_code ignored;
      std::filesystem::remove(file, ignored);
      throw;
    }
  });
}

std::vector<std::string> check_sqlite(const std::string& path) {
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    fail(Fault::kUnavailable, Cause::kNoLedger, "database {}: there is no such file", path);
  }
  std::vector<std::string> problems;
  try {
    auto reader = db::open_to_read(path);
    const db::SqlTransaction snapshot(reader, db::Mode::kRead);
    db::check_pages(reader, "PRAGMA integrity_check(10)");
    // Loading decodes the journal, and stops at a missing parent or provider.
    std::ranges::copy(db::missing_inventories(db::load_unvetted_fleet(reader)), std::back_inserter(problems));
  } catch (const Error& error) {
    problems.emplace_back(error.what());
  }
  return problems;
}

}  // namespace berth
