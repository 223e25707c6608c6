// Tokens that Keystone vouched for lately, by their SHA-256.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/clock.h"
#include "service/auth/keystone_token.h"

namespace berth {

// Safe on any thread. When it is full, the entry that was used longest ago goes.
class TokenCache {
 public:
  TokenCache(std::size_t capacity, double lifetime_seconds)
      : capacity_(capacity), lifetime_seconds_(lifetime_seconds) {}

  // Null if it is absent or has lapsed. The token's own expiry is for the caller to check.
  std::shared_ptr<const KeystoneToken> find(const std::string& digest);
  void add(const std::string& digest, std::shared_ptr<const KeystoneToken> token);

 private:
  struct Entry {
    std::string digest;
    std::shared_ptr<const KeystoneToken> token;
    Stopwatch age;
  };

  std::size_t capacity_;
  double lifetime_seconds_;
  std::mutex mutex_;
  std::list<Entry> entries_;  // The most recently used is first.
  std::unordered_map<std::string, std::list<Entry>::iterator> by_digest_;
};

}  // namespace berth
