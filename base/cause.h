// Why an Error was thrown, for the command line, which knows what its user can do about each.
#pragma once

#include <cerrno>
#include <cstdint>

namespace berth {

enum class Cause : std::uint8_t {
  kOther,
  kNoFile,
  kFolderForFile,
  kUnreadable,
  kNoFolder,
  kUnwritable,
  kReadOnlyDisk,
  kFileExists,
  kNoLibrary,
  kNoModel,
  kNoLedger,
  kFolderForLedger,
  kLedgerInUse,
  kNoDatabaseServer,
  kNoResponse,
  kNoTls,
  kUntrustedServer,
  kUnknownToken,
  kRoleLacking,
};

// These two take an errno.
constexpr Cause cause_of_failed_read(int error) {
  if (error == ENOENT) return Cause::kNoFile;
  if (error == EISDIR) return Cause::kFolderForFile;
  return error == EACCES ? Cause::kUnreadable : Cause::kOther;
}

constexpr Cause cause_of_failed_write(int error) {
  if (error == ENOENT) return Cause::kNoFolder;
  if (error == EROFS) return Cause::kReadOnlyDisk;
  return error == EACCES ? Cause::kUnwritable : Cause::kOther;
}

}  // namespace berth
