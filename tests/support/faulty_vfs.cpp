#include "tests/support/faulty_vfs.h"

#include <sqlite3.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

namespace berth {

struct FaultyVfs::State {
  // The usual VFS's methods for one kind of file, with two replaced. SQLite's pointer to them leads back here.
  struct Methods : sqlite3_io_methods {
    const sqlite3_io_methods* real = nullptr;
    State* state = nullptr;
  };
  struct Vfs : sqlite3_vfs {
    State* state = nullptr;
  };

  // The result code to fail with, or SQLITE_OK.
  int verdict(bool is_sync) {
    const std::scoped_lock lock(mutex);
    if (!fault || is_sync != (fault == DiskFault::kSyncError) || --countdown > 0) return SQLITE_OK;
    const int write_result = fault == DiskFault::kFull ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    if (lasting == Lasting::kOnce) fault.reset();
    ++failures;
    return is_sync ? SQLITE_IOERR_FSYNC : write_result;
  }

  static int write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    const auto* methods = static_cast<const Methods*>(file->pMethods);
    const int result = methods->state->verdict(false);
    return result != SQLITE_OK ? result : methods->real->xWrite(file, data, size, offset);
  }

  static int sync(sqlite3_file* file, int flags) {
    const auto* methods = static_cast<const Methods*>(file->pMethods);
    const int result = methods->state->verdict(true);
    return result != SQLITE_OK ? result : methods->real->xSync(file, flags);
  }

  static int open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* granted) {
    State& state = *static_cast<Vfs*>(vfs)->state;
    const int result = state.real->xOpen(state.real, path, file, flags, granted);
    if (file->pMethods == nullptr) return result;
    const std::scoped_lock lock(state.mutex);
    Methods wrapped{*file->pMethods, file->pMethods, &state};
    wrapped.xWrite = write;
    wrapped.xSync = sync;
    file->pMethods = &state.methods.try_emplace(file->pMethods, wrapped).first->second;
    return result;
  }

  std::string name;
  sqlite3_vfs* real = sqlite3_vfs_find(nullptr);
  Vfs vfs{*real, this};
  std::mutex mutex;
  std::map<const sqlite3_io_methods*, Methods> methods;
  std::optional<DiskFault> fault;
  Lasting lasting = Lasting::kOnce;
  int countdown = 0;
  std::atomic<int> failures = 0;
};

FaultyVfs::FaultyVfs() : state_(std::make_unique<State>()) {
  static std::atomic<int> made = 0;
  state_->name = "faulty-" + std::to_string(++made);
  state_->vfs.zName = state_->name.c_str();
  state_->vfs.xOpen = State::open;
  sqlite3_vfs_register(&state_->vfs, 0);
}

FaultyVfs::~FaultyVfs() { sqlite3_vfs_unregister(&state_->vfs); }

const std::string& FaultyVfs::name() const { return state_->name; }

void FaultyVfs::fail(DiskFault fault, Lasting lasting, int nth) {
  const std::scoped_lock lock(state_->mutex);
  state_->fault = fault;
  state_->lasting = lasting;
  state_->countdown = nth;
  state_->failures = 0;
}

void FaultyVfs::heal() {
  const std::scoped_lock lock(state_->mutex);
  state_->fault.reset();
}

int FaultyVfs::failures() const { return state_->failures; }

}  // namespace berth
