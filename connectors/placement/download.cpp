#include "connectors/placement/download.h"

#include <atomic>
#include <future>

#include "base/error.h"
#include "base/text.h"
#include "connectors/placement/comparison.h"
#include "connectors/placement/progress.h"
#include "connectors/placement/reading.h"

namespace berth::transfer {
namespace {

[[noreturn]] void source_changed(const Remote& remote, std::string_view how) {
  fail(Fault::kConflict,
       "{} changed while it was being read ({}); stop its writers and try again, or follow it with [mirror]",
       remote.url(), how);
}

// Calls `read(connection, index)` over a few connections: enough to hide latency, too few to crowd out Nova.
void read_each(const Remote& remote, std::string_view step, std::size_t count,
               const std::function<void(Remote&, std::size_t)>& read) {
  constexpr std::size_t kConnections = 4;
  Progress progress(step, count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      Remote connection(remote);
      for (auto at = next++; at < count; at = next++) {
        read(connection, at);
        progress.advance();
      }
    } catch (const Error& error) {
      next = count;
      if (error.fault() == Fault::kNotFound) source_changed(remote, error.what());
      throw;
    }
  };
  std::vector<std::future<void>> readers;
  while (readers.size() < std::min(kConnections, count)) readers.push_back(std::async(std::launch::async, work));
  for (auto& reader : readers) reader.get();
}

// All but the consumers' owners and types, which cannot change without a new generation.
Contents survey(Remote& remote, std::string_view step) {
  Contents contents{.names = read_names(remote)};
  const std::vector<Provider> listed = list_providers(remote);
  std::mutex mutex;
  read_each(remote, step, listed.size(), [&](Remote& connection, std::size_t at) {
    Provider provider = read_provider(connection, listed[at]);
    const std::vector<Consumer> shares = read_shares(connection, provider.uuid);
    const std::scoped_lock lock(mutex);
    for (const Consumer& share : shares) {
      const auto [entry, is_new] = contents.consumers.try_emplace(share.uuid, share);
      if (!is_new) std::ranges::copy(share.allocations, std::back_inserter(entry->second.allocations));
    }
    contents.add(std::move(provider));
  });
  for (auto& [uuid, consumer] : contents.consumers) sort_allocations(consumer);
  return contents;
}

void read_owners(const Remote& remote, Contents& contents) {
  std::vector<Consumer*> consumers;
  for (auto& [uuid, consumer] : contents.consumers) consumers.push_back(&consumer);
  read_each(remote, "Reading consumers", consumers.size(), [&](Remote& connection, std::size_t at) {
    Consumer& consumer = *consumers[at];
    const Consumer whole = read_consumer(connection, consumer.uuid);
    if (whole.allocations.empty()) source_changed(remote, "consumer " + consumer.uuid.text() + " left");
    std::tie(consumer.project, consumer.user, consumer.type) = std::tie(whole.project, whole.user, whole.type);
  });
}

}  // namespace

Contents download(Remote& remote) {
  Contents contents = survey(remote, "Reading providers");
  read_owners(remote, contents);
  return contents;
}

Contents download_unchanging(Remote& remote) {
  const Contents before = survey(remote, "Reading providers");
  Contents contents = before;
  read_owners(remote, contents);
  // Providers' generations alone would miss a deleted allocation.
  const Comparison since = compare(before, survey(remote, "Checking that nothing changed"));
  for (const auto* changes : {&since.differences, &since.generations}) {
    if (!changes->empty()) source_changed(remote, changes->front().substr(0, changes->front().find(": ")));
  }
  return contents;
}

}  // namespace berth::transfer
