#include "service/auth/token_cache.h"

namespace berth {

std::shared_ptr<const KeystoneToken> TokenCache::find(const std::string& digest) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_digest_.find(digest);
  if (found == by_digest_.end() || found->second->age.seconds() >= lifetime_seconds_) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->token;
}

void TokenCache::add(const std::string& digest, std::shared_ptr<const KeystoneToken> token) {
  if (lifetime_seconds_ <= 0) return;
  const std::scoped_lock lock(mutex_);
  if (const auto old = by_digest_.find(digest); old != by_digest_.end()) entries_.erase(old->second);
  entries_.push_front({digest, std::move(token)});
  by_digest_[digest] = entries_.begin();
  if (entries_.size() > capacity_) {
    by_digest_.erase(entries_.back().digest);
    entries_.pop_back();
  }
}

}  // namespace berth
