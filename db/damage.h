// How every store words a ledger that it cannot trust.
#pragma once

#include "base/error.h"

namespace berth::db {

inline constexpr std::string_view kRestoreFile = "Move it and its -wal and -shm files away, and copy a backup there";
inline constexpr std::string_view kRestorePostgres = "Restore a backup into an empty database with berth db copy";

[[noreturn]] inline void fail_corrupt(std::string_view cause, std::string_view remedy = kRestoreFile) {
  fail(Fault::kUnavailable, "it is corrupt: {}. {}.", cause, remedy);
}

[[noreturn]] inline void fail_foreign() {
  fail(Fault::kUnavailable, "it is not a berth database. Name another file; or, if it was one, restore a backup.");
}

[[noreturn]] inline void fail_newer(std::int64_t format, std::int64_t latest) {
  fail(Fault::kUnavailable,
       "a newer berth wrote it (format {}; this one reads up to {}). Run that berth, or restore an older backup.",
       format, latest);
}

}  // namespace berth::db
