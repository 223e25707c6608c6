#include "db/postgres/store.h"

#include <thread>

#include "base/error.h"
#include "db/change_codec.h"
#include "db/postgres/peers.h"
#include "db/postgres/tables.h"

namespace berth {
namespace pg {
namespace {

// How long a commit whose answer was lost waits for the database to come back and say what became of it.
constexpr std::chrono::seconds kSettlingTime{10};
constexpr std::chrono::milliseconds kSettlingPause{100};

class PostgresStore final : public Store, Sharing {
 public:
  PostgresStore(std::string url, bool may_create) : url_(std::move(url)) {
    guarded([&] {
      prepare_tables(connection(), may_create);
      channel_ = commit_channel(ledger_number(connection()));
      position_ = read_head(connection(), false);
    });
  }

  Fleet load() override {
    Fleet fleet;
    guarded([&] {
      release_head();
      std::tie(fleet, position_) = load_ledger(connection());
    });
    return fleet;
  }

  std::optional<std::vector<Change>> catch_up(bool to_write) override {
    std::optional<std::vector<Change>> news;
    const auto attempt = [&] {
      guarded([&] {
        news = changes_until(to_write ? lock_head() : read_head(connection(), false));
        if (!news) release_head();
      });
    };
    const bool was_connected = connection_.has_value();
    try {
      attempt();
    } catch (const Error&) {
      // An idle connection may have died long ago, with the server since restarted.
      if (!was_connected) throw;
      attempt();
    }
    return news;
  }

  void commit(std::span<const Change> changes) override {
    if (changes.empty()) {
      guarded([this] { release_head(); });
      return;
    }
    const Position next{position_.serial + 1, Uuid::random().text()};
    guarded([&] { append(next, changes); });
    try {
      holds_head_ = false;
      guarded([this] { connection_->execute("COMMIT"); });
    } catch (const Error&) {
      if (!was_committed(next)) throw;
    }
    position_ = next;
  }

  bool tidy() override {
    bool has_more = false;
    guarded([&] { has_more = fold_some(connection()); });
    return has_more;
  }

  std::int64_t journal_length() override {
    std::int64_t length = 0;
    guarded(
        [&] { length = connection().integer("SELECT (SELECT serial FROM berth_head) - serial FROM berth_folded"); });
    return length;
  }

  Sharing* sharing() override { return this; }
  std::unique_ptr<Peers> join(Peers::Listener listener) override {
    return join_peers(url_, self_, std::move(listener));
  }

 private:
  Connection& connection() { return connection_ ? *connection_ : connection_.emplace(url_); }

  // Dropping the connection after any failure also ends its transaction.
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      connection_.reset();
      holds_head_ = false;
      fail(Fault::kUnavailable, error.cause(), "database {}: {}", name_, error.what());
    }
  }

  Position lock_head() {
    if (!std::exchange(holds_head_, true)) connection().execute("BEGIN");
    return read_head(connection(), true);
  }

  void release_head() {
    if (std::exchange(holds_head_, false)) connection().execute("ROLLBACK");
  }

  std::optional<std::vector<Change>> changes_until(const Position& head) {
    std::vector<Change> changes;
    Position reached = position_;
    if (head.serial > reached.serial) {
      connection().query(
          "SELECT serial, id, previous_id, changes FROM berth_journal WHERE serial > $1 AND serial <= $2 ORDER BY "
          "serial",
          {reached.serial, head.serial}, [&](const Row& row) {
            if (row.bytes(2) != reached.id) return;
            reached = {row.integer(0), std::string(row.bytes(1))};
            std::ranges::move(decode_changes(row.bytes(3)), std::back_inserter(changes));
          });
    }
    if (reached != head) return std::nullopt;
    position_ = head;
    return changes;
  }

  void append(const Position& next, std::span<const Change> changes) {
    if (!holds_head_ && lock_head() != position_) fail(Fault::kUnavailable, "another program has changed it meanwhile");
    std::string encoded;
    encode_changes(changes, encoded);
    connection().query(
        "WITH appended AS (INSERT INTO berth_journal (serial, id, previous_id, changes) VALUES ($1, $2, $3, $4)),"
        " advanced AS (UPDATE berth_head SET serial = $1, id = $2) SELECT pg_notify($5, $6)",
        {next.serial, next.id, position_.id, Parameter::bytea(std::move(encoded)), channel_, self_});
  }

  // Taking the head's lock waits until the lost transaction has ended, one way or the other.
  bool was_committed(const Position& commit) {
    const auto deadline = std::chrono::steady_clock::now() + kSettlingTime;
    while (true) {
      try {
        bool found = false;
        guarded([&] {
          lock_head();
          found = connection().integer("SELECT count(*) FROM berth_journal WHERE serial = $1 AND id = $2",
                                       {commit.serial, commit.id}) > 0;
          release_head();
        });
        return found;
      } catch (const Error&) {
        if (std::chrono::steady_clock::now() > deadline) throw;
        std::this_thread::sleep_for(kSettlingPause);
      }
    }
  }

  std::string url_;
  std::string name_ = describe_postgres(url_);
  std::string self_ = Uuid::random().text();
  std::string channel_;
  std::optional<Connection> connection_;
  Position position_;
  bool holds_head_ = false;
};

}  // namespace
}  // namespace pg

std::unique_ptr<Store> open_postgres_store(const std::string& url) {
  return std::make_unique<pg::PostgresStore>(url, true);
}

Fleet read_postgres_ledger(const std::string& url) { return pg::PostgresStore(url, false).load(); }

}  // namespace berth
