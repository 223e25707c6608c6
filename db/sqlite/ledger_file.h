// The file system's side of a ledger: its true path, its creation and the lock that admits one server.
#pragma once

#include <string>

namespace berth::db {

// Absolute, with every symbolic link followed, even one to a file that is yet to be made.
std::string true_path(const std::string& path);

// Makes an empty file that others cannot read. False if there is one already.
bool create_private_file(const std::string& path);

// Held until it is destroyed or the process dies. It locks PATH.lock, because closing any descriptor of the
// database itself would drop SQLite's own locks.
class ServerLock {
 public:
  explicit ServerLock(const std::string& path);
  ServerLock(const ServerLock&) = delete;
  ServerLock& operator=(const ServerLock&) = delete;
  ~ServerLock();

 private:
  int descriptor_;
};

}  // namespace berth::db
