#include "db/sqlite/checkpointer.h"

#include <chrono>
#include <system_error>

namespace berth::db {
namespace {

// A commit's sync queues behind a checkpoint's at the disk, so checkpoints are kept small.
constexpr int kPagesPerCheckpoint = 1024;
constexpr int kLongTailPages = 2048;
constexpr int kShortTailPages = 64;
constexpr int kMostPasses = 4;

// As with SQLite's own, a failure loses nothing: the pages stay in the log for the next one.
void checkpoint(const Connection& connection) {
  sqlite3_wal_checkpoint_v2(connection.handle(), nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
}

}  // namespace

Checkpointer::Checkpointer(Connection& writer, const std::string& file, const std::string& vfs)
    : writer_(&writer), own_(file, SQLITE_OPEN_READWRITE, vfs) {
  // A connection finds the log when it first reads.
  own_.execute("PRAGMA synchronous = FULL; SELECT count(*) FROM sqlite_master");
  const auto hook = [](void* self, sqlite3* /*handle*/, const char* /*schema*/, int log_pages) {
    static_cast<Checkpointer*>(self)->after_commit(log_pages);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer.handle(), hook, this);
}

Checkpointer::~Checkpointer() {
  if (pass_.valid()) pass_.wait();
  sqlite3_wal_autocheckpoint(writer_->handle(), kPagesPerCheckpoint);
}

void Checkpointer::start_pass(int log_pages) {
  covered_ = log_pages;
  ++passes_;
  try {
    pass_ = std::async(std::launch::async, [this] { checkpoint(own_); });
  } catch (const std::system_error&) {
    checkpoint(*writer_);  // There is no thread to be had.
  }
}

// The log starts over only if all of it has been copied when a write begins. Commits go on during a pass, so passes
// chase the log's end until it is near, and the writer copies the rest.
void Checkpointer::after_commit(int log_pages) {
  if (log_pages < covered_) covered_ = passes_ = 0;
  const int tail = log_pages - covered_;
  if (!pass_.valid()) {
    if (tail >= kPagesPerCheckpoint) start_pass(log_pages);
    return;
  }
  // Waiting for a pass that falls far behind bounds the log.
  if (tail < kLongTailPages && pass_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  pass_.get();
  if (passes_ == 0) return;
  if (tail > kShortTailPages && passes_ < kMostPasses) {
    start_pass(log_pages);
    return;
  }
  checkpoint(*writer_);
  covered_ = log_pages;
  passes_ = 0;
}

}  // namespace berth::db
