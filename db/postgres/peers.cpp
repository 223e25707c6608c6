#include "db/postgres/peers.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "db/postgres/tables.h"

namespace berth::pg {
namespace {

constexpr std::chrono::milliseconds kMailPeriod{20};
constexpr std::chrono::milliseconds kDutyPeriod{500};
constexpr std::size_t kMostUnsentBytes = std::size_t{64} << 20;
constexpr std::int64_t kLeaderLockBase = std::int64_t{0x62657274} << 32;

class PostgresPeers final : public Peers {
 public:
  PostgresPeers(std::string url, std::string self, Listener listener)
      : url_(std::move(url)),
        self_(std::move(self)),
        listener_(std::move(listener)),
        thread_([this](const std::stop_token& stop) { serve_forever(stop); }) {}

  [[nodiscard]] bool is_leader() const override { return is_leader_; }

  void send(std::string topic, std::string body) override {
    const std::scoped_lock lock(mutex_);
    if (unsent_bytes_ > kMostUnsentBytes) return;
    unsent_bytes_ += body.size() + sizeof(Letter);
    unsent_.emplace_back(std::move(topic), std::move(body));
  }

 private:
  using Letter = std::pair<std::string, std::string>;
  using Clock = std::chrono::steady_clock;

  void serve_forever(const std::stop_token& stop) {
    for (bool was_connected = true; !stop.stop_requested();
         std::this_thread::sleep_for(stop.stop_requested() ? std::chrono::milliseconds(0) : kDutyPeriod / 2)) {
      try {
        Connection connection(url_);
        was_connected = true;
        serve(connection, stop);
      } catch (const std::exception& error) {
        if (std::exchange(was_connected, false)) listener_.on_trouble(error.what());
      }
      is_leader_ = false;
    }
  }

  void serve(Connection& connection, const std::stop_token& stop) {
    const std::int64_t ledger = ledger_number(connection);
    const std::string mail_channel = fmt::format("berth_mail_{}", ledger);
    // The timeout takes the lead from a replica that has frozen. Mail and folding can be lost without harm.
    connection.execute(
        fmt::format("LISTEN {}; LISTEN {}; SET synchronous_commit = off;"
                    "SELECT set_config(name, '20s', false) FROM pg_settings WHERE name = 'idle_session_timeout'",
                    commit_channel(ledger), mail_channel));
    for (auto next_duty = Clock::now(); !stop.stop_requested();) {
      if (Clock::now() >= next_duty)
        next_duty = Clock::now() + (do_duties(connection, ledger) ? kDutyPeriod * 0 : kDutyPeriod);
      post_letters(connection, mail_channel);
      bool has_commits = false;
      for (const auto& [channel, payload] : connection.notices(kMailPeriod)) {
        if (payload.starts_with(self_)) continue;
        channel == mail_channel ? read_letter(connection, payload) : void(has_commits = true);
      }
      if (has_commits) listener_.on_commit();
    }
  }

  // Returns whether more is waiting.
  bool do_duties(Connection& connection, std::int64_t ledger) {
    if (!is_leader_)
      is_leader_ = connection.integer("SELECT pg_try_advisory_lock($1)::int::bigint", {kLeaderLockBase + ledger}) == 1;
    if (!is_leader_) return false;
    connection.execute("DELETE FROM berth_mail WHERE at < now() - interval '10 seconds'");
    return fold_some(connection);
  }

  // A notification holds 8,000 bytes at most, so it only names the row.
  void post_letters(Connection& connection, const std::string& channel) {
    std::vector<Letter> letters;
    {
      const std::scoped_lock lock(mutex_);
      letters.swap(unsent_);
      unsent_bytes_ = 0;
    }
    if (letters.empty()) return;
    connection.execute("BEGIN");
    for (auto& [topic, body] : letters) {
      connection.query(
          "WITH letter AS (INSERT INTO berth_mail (topic, body) VALUES ($1, $2) RETURNING number)"
          " SELECT pg_notify($3, $4 || ' ' || number) FROM letter",
          {topic, Parameter::bytea(std::move(body)), channel, self_});
    }
    connection.execute("COMMIT");
  }

  void read_letter(Connection& connection, const std::string& payload) const {
    connection.query("SELECT topic, body FROM berth_mail WHERE number = $1", {payload.substr(payload.find(' ') + 1)},
                     [this](const Row& row) { listener_.on_message(row.bytes(0), row.bytes(1)); });
  }

  std::string url_;
  std::string self_;
  Listener listener_;
  std::atomic<bool> is_leader_ = false;
  std::mutex mutex_;
  std::vector<Letter> unsent_;
  std::size_t unsent_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Peers> join_peers(std::string url, std::string self, Peers::Listener listener) {
  return std::make_unique<PostgresPeers>(std::move(url), std::move(self), std::move(listener));
}

}  // namespace berth::pg
