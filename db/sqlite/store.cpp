#include "db/sqlite/store.h"

#include <filesystem>

#include "db/assembly.h"
#include "db/sqlite/checkpointer.h"
#include "db/sqlite/journal.h"
#include "db/sqlite/ledger_file.h"
#include "db/sqlite/load.h"
#include "db/sqlite/schema.h"
#include "db/sqlite/vetting.h"

namespace berth {
namespace db {
namespace {

constexpr std::int64_t kSliceWeight = 256;
constexpr std::int64_t kMostBacklog = 32768;
// A row is folded whole, while a commit waits.
constexpr std::size_t kChangesInAStagedRow = 32;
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
  // How much to fold beside a commit of that weight. A journal that is too long shrinks as fast as it would have grown.
  std::int64_t slice_beside(std::int64_t weight, bool is_too_long) {
    recent_ = std::min(recent_ - (recent_ / kCommitsPerSlice) + weight, kLargestSlice);
    owed_ = is_too_long ? owed_ + (2 * weight) : 0;
    return owed_ >= recent_ ? std::exchange(owed_, 0) : 0;
  }

 private:
  static constexpr std::int64_t kCommitsPerSlice = 64;
  static constexpr std::int64_t kLargestSlice = 4096;

  std::int64_t recent_ = 0;
  std::int64_t owed_ = 0;
};

// A write that failed left no whole commit in the log. Any other failure, above all a sync's, may have.
bool failed_to_write(const SqliteError& error) {
  return error.result() == SQLITE_FULL || error.result() == SQLITE_IOERR_WRITE;
}

class SqliteStore final : public Store, public Staging {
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
    journal_ = Journal(*sql_);
    if (lock_) checkpointer_.emplace(*sql_, file, vfs);
  }
  SqliteStore(const SqliteStore&) = delete;
  SqliteStore& operator=(const SqliteStore&) = delete;

  ~SqliteStore() override {
    checkpointer_.reset();
    try {
      recover();
      while (journal_.length() > 0) write([this](Journal& journal) { journal.fold(*sql_, kMostBacklog); });
      discard_staged();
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
    row_.encode(changes);
    const std::int64_t slice = sizer_.slice_beside(row_.weight, journal_.weight() > kMostBacklog);
    write([&](Journal& journal) {
      if (slice > 0) journal.fold(*sql_, slice);  // It shares this commit's sync.
      journal.append(*sql_, row_);
    });
  }

  bool tidy() override {
    if (journal_.length() > 0) write([this](Journal& journal) { journal.fold(*sql_, kSliceWeight); });
    return journal_.length() > 0;
  }

  std::int64_t journal_length() override { return journal_.length(); }
  Staging* staging() override { return this; }

  void stage(std::span<const Change> part) override {
    write([&](Journal& journal) {
      if (journal.weight() > kMostBacklog) journal.fold(*sql_, std::ssize(part));
      for (std::size_t first = 0; first < part.size(); first += kChangesInAStagedRow) {
        row_.encode(part.subspan(first, std::min(kChangesInAStagedRow, part.size() - first)));
        journal.stage(*sql_, row_);
      }
    });
  }

  void discard_staged() override {
    write([this](Journal& journal) { journal.discard_staged(*sql_); });
  }

  void commit_staged(std::span<const Change> before, std::span<const Change> after) override {
    write([&](Journal& journal) {
      row_.encode(before);
      journal.append(*sql_, row_);
      journal.adopt_staged();
      row_.encode(after);
      journal.append(*sql_, row_);
    });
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

  // One transaction.
  void write(const auto& work) {
    on_database(path_, [&] {
      vetted_.reset();
      SqlTransaction transaction(*sql_, Mode::kWrite);
      Journal next = journal_;
      work(next);
      try {
        transaction.commit();
      } catch (const SqliteError& error) {
        failed_ = true;
        in_doubt_ = in_doubt_ || !failed_to_write(error);
        throw;
      }
      failed_ = in_doubt_ = false;
      journal_ = next;
    });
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
    journal_ = Journal(*sql_);
  }

  std::string path_;
  std::optional<ServerLock> lock_;  // Before the connection, so that it is released after it.
  std::unique_ptr<Connection> sql_;
  std::optional<Checkpointer> checkpointer_;
  std::optional<Fleet> vetted_;  // Opening has read everything, so the first `load` need not.
  Journal journal_;
  Journal::Row row_;
  SliceSizer sizer_;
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
