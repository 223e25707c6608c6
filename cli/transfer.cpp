#include "cli/transfer.h"

#include <filesystem>

#include "base/clock.h"
#include "base/text.h"
#include "cli/uuid_list.h"
#include "connectors/placement/comparison.h"
#include "connectors/placement/download.h"
#include "connectors/placement/upload.h"

namespace berth::cli {
namespace {

// Matrices and classes may be there already: Placement has nothing that clashes with them.
Fleet load_empty(Store& store, const std::string& database) {
  Fleet fleet = store.load();
  if (fleet.node_count() == 0) return fleet;
  fail(Fault::kConflict, "{} is not empty: it holds {}. Import into a new ledger with --db",
       describe_database(database), transfer::contents_of(fleet, {}).summary());
}

std::vector<Change> changes_to_load(Fleet fleet, const transfer::Contents& contents) {
  std::vector<Change> changes;
  Transaction transaction(fleet, changes, unix_time());
  transfer::load_contents(transaction, contents);
  return changes;
}

void create_ledger(const std::string& database, const std::vector<Change>& changes) {
  auto store = open_store(database);
  load_empty(*store, database);  // Something else may have made it during the download.
  try {
    store->commit(changes);
  } catch (const std::exception&) {
    store.reset();
    std::error_code ignored;
    for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(database + suffix, ignored);
    throw;
  }
}

transfer::Contents read_contents(const Config& config) {
  return transfer::contents_of(read_ledger(config.database), config.placement);
}

int report_differences(const std::vector<std::string>& differences, const std::string& database,
                       const std::string& url) {
  for (const auto& difference : differences) fmt::print("{}\n", difference);
  fmt::print("Differences between {} (here) and {} (there): {}.\n", describe_database(database), url,
             differences.size());
  return 1;
}

void print_suspects(std::string_view verdict, const Json& consumers) {
  for (const auto& consumer : consumers.items()) {
    std::vector<std::string> shares;
    for (const auto& held : consumer["allocations"].items()) {
      shares.push_back(
          fmt::format("{} {} on {}", held["amount"].integer(), held["resource"].text(), held["provider"].text()));
    }
    fmt::print("{} {}: {}\n", verdict, consumer["uuid"].text(), join(shares));
  }
}

}  // namespace

int import_ledger(const Sources& sources, const transfer::RemoteOptions& from) {
  const std::string database = load_config(sources).database;
  // An existing file is vetted and locked before the long download; a new one is made only after it.
  const auto store = !is_database_file(database) || std::filesystem::exists(database) ? open_store(database) : nullptr;
  const Fleet fleet = store ? load_empty(*store, database) : Fleet();
  if (const auto folder = std::filesystem::absolute(database).parent_path();
      !store && !std::filesystem::is_directory(folder)) {
    invalid("database {}: there is no folder {}", database, folder.string());
  }
  transfer::Remote remote(from);
  remote.negotiate();
  const transfer::Contents contents = transfer::download_unchanging(remote);
  const auto changes = changes_to_load(fleet, contents);
  store ? store->commit(changes) : create_ledger(database, changes);
  fmt::print("Imported {} into {}.\n", contents.summary(), describe_database(database));
  return 0;
}

int verify_ledger(const Sources& sources, const transfer::RemoteOptions& against, bool generations) {
  const Config config = load_config(sources);
  const std::string& database = config.database;
  const transfer::Contents here = read_contents(config);
  transfer::Remote remote(against);
  remote.negotiate();
  auto [differences, counters] = transfer::compare(here, transfer::download(remote));
  if (generations) {
    differences.insert(differences.end(), counters.begin(), counters.end());
  } else if (!counters.empty()) {
    fmt::print("Left out: {} unequal generations, as after an export; --generations lists them.\n", counters.size());
  }
  if (!differences.empty()) return report_differences(differences, database, against.url);
  fmt::print("No differences in {}.\n", here.summary());
  return 0;
}

int export_ledger(const Sources& sources, const transfer::RemoteOptions& to, bool prune) {
  const Config config = load_config(sources);
  const std::string& database = config.database;
  const transfer::Contents here = read_contents(config);
  if (prune && here.providers.empty()) invalid("{} is empty, so --prune would delete everything", database);
  transfer::Remote remote(to);
  remote.negotiate();
  transfer::upload(remote, here, prune);
  // Reading both again also shows a berth that went on taking writes.
  const transfer::Contents there = transfer::download(remote);
  const auto left = transfer::compare(read_contents(config), there).differences;
  if (!left.empty()) return report_differences(left, database, to.url);
  fmt::print("Exported {} to {}.\n", here.summary(), to.url);
  return 0;
}

int audit_ledger(const transfer::RemoteOptions& server, const AuditOptions& options) {
  std::vector<Uuid> live;
  for (const auto& file : options.files) {
    std::string text = read_file(file == "-" ? "/dev/stdin" : file);
    try {
      std::ranges::copy(uuids_in_list(std::move(text)), std::back_inserter(live));
    } catch (const Error& error) {
      fail(Fault::kInvalid, error.cause(), "{}: {}", file, error.what());
    }
  }
  if (live.empty() && !options.force) invalid("no UUID in {}; if nothing is live, add --force", join(options.files));
  const Json answer = transfer::Remote(server).send(
      "POST", "/v1/audit", json_object([&](JsonWriter& out) {
        out.field("consumers", live).field("delete", options.remove).field("force", options.force);
        if (options.grace_seconds) out.field("grace_seconds", *options.grace_seconds);
      }));
  print_suspects(options.remove ? "deleted" : "leaked", answer["leaked"]);
  print_suspects("spared", answer["spared"]);
  fmt::print("{} live, {} leaked, {} spared as too recent, {} deleted.\n", answer["live"].integer(),
             answer["leaked"].items().size(), answer["spared"].items().size(), answer["deleted"].integer());
  return 0;
}

}  // namespace berth::cli
