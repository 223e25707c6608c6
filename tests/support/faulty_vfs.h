// A SQLite VFS that passes everything on to the usual one, except the writes or syncs it is told to fail.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace berth {

enum class DiskFault : std::uint8_t { kFull, kWriteError, kSyncError };
enum class Lasting : std::uint8_t { kOnce, kUntilHealed };

// Pass `name()` to open_sqlite_store. It must outlive the store. Safe on any thread.
class FaultyVfs {
 public:
  struct State;

  FaultyVfs();
  ~FaultyVfs();

  [[nodiscard]] const std::string& name() const;
  // Fails the `nth` write (or sync) from now; 1 is the next. A failed sync leaves what was written in the file.
  void fail(DiskFault fault, Lasting lasting = Lasting::kUntilHealed, int nth = 1);
  void heal();
  // How many calls have failed since `fail`.
  [[nodiscard]] int failures() const;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace berth
