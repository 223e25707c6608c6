// Copies SQLite's log into the database on another thread, so that no commit waits for megabytes to be synced.
#pragma once

#include <future>

#include "db/sqlite/connection.h"

namespace berth::db {

// While it lives, it replaces the automatic checkpoints of `writer`. For that connection's thread.
class Checkpointer {
 public:
  Checkpointer(Connection& writer, const std::string& file, const std::string& vfs);
  ~Checkpointer();
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;

 private:
  void after_commit(int log_pages);
  void start_pass(int log_pages);

  Connection* writer_;
  Connection own_;
  std::future<void> pass_;
  int passes_ = 0;   // Since the writer last finished one.
  int covered_ = 0;  // The log's pages when the last pass began.
};

}  // namespace berth::db
