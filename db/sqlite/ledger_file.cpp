#include "db/sqlite/ledger_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.h"

namespace berth::db {
namespace {

constexpr mode_t kPrivateMode = 0640;

[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, int error) {
  fail(Fault::kUnavailable, cause_of_failed_write(error), "cannot {} {}: {}", action, path,
       std::generic_category().message(error));
}

}  // namespace

std::string true_path(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;
  if (path.empty()) fail(Fault::kUnavailable, "the path is empty");
  try {
    fs::path resolved = fs::absolute(path);
    for (int links = 0; links < kMostLinks && fs::is_symlink(resolved); ++links) {
      resolved = resolved.parent_path() / fs::read_symlink(resolved);
    }
    if (fs::is_directory(resolved)) fail(Fault::kUnavailable, Cause::kFolderForLedger, "it is a directory");
    return fs::weakly_canonical(resolved);
  } catch (const fs::filesystem_error& error) {
    fail_on_file("resolve", path, error.code().value());
  }
}

bool create_private_file(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kPrivateMode);
  if (descriptor < 0 && errno == EEXIST) return false;
  if (descriptor < 0) fail_on_file("create", path, errno);
  ::close(descriptor);
  return true;
}

ServerLock::ServerLock(const std::string& path)
    : descriptor_(::open((path + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kPrivateMode)) {
  if (descriptor_ < 0) fail_on_file("open", path + ".lock", errno);
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int error = errno;
  ::close(descriptor_);
  if (error == EWOULDBLOCK) fail(Fault::kUnavailable, Cause::kLedgerInUse, "another berth server is using it");
  fail_on_file("lock", path + ".lock", error);
}

// The file stays: removing it would let two servers lock two different files of the same name.
ServerLock::~ServerLock() { ::close(descriptor_); }

}  // namespace berth::db
