#include "db/sqlite/load.h"

#include <map>

#include "base/text.h"
#include "db/assembly.h"
#include "db/change_codec.h"
#include "db/sqlite/journal.h"
#include "db/sqlite/schema.h"

namespace berth::db {
namespace {

// Rows whose first column names their owner, read in step with the owners: both are in key order.
class OwnedRows {
 public:
  OwnedRows(Connection& connection, const char* sql) : rows_(connection.query(sql)), more_(rows_.next()) {}

  template <typename Visit>
  void of(std::string_view owner, Visit visit) {
    for (; more_ && rows_.bytes(0) == owner; more_ = rows_.next()) visit(rows_);
  }
  // A row with no owner is never passed, so it is still here at the end.
  void expect_end(std::string_view table) const {
    if (more_) fail(Fault::kUnavailable, "table {} has a row for {}, which does not exist", table, rows_.bytes(0));
  }

 private:
  Rows rows_;
  bool more_;
};

// A million rows repeat a few names, and finding one here takes no lock.
class RecentSymbols {
 public:
  Symbol operator()(std::string_view text) {
    if (text.empty()) return {};
    Symbol& recent = recent_[std::hash<std::string_view>()(text) % recent_.size()];
    if (recent.text() != text) recent = Symbol(text);
    return recent;
  }

 private:
  std::array<Symbol, 256> recent_;
};

ProvidersByUuid read_providers(Connection& connection) {
  OwnedRows inventories(connection, "SELECT * FROM inventories ORDER BY provider, position");
  OwnedRows traits(connection, "SELECT * FROM provider_traits ORDER BY provider, position");
  OwnedRows aggregates(connection, "SELECT * FROM provider_aggregates ORDER BY provider, position");
  OwnedRows labels(connection, "SELECT * FROM provider_labels ORDER BY provider, position");
  ProvidersByUuid providers;
  for (Rows rows = connection.query("SELECT * FROM providers ORDER BY uuid"); rows.next();) {
    Provider provider{.uuid = rows.uuid(0),
                      .name = rows.text(1),
                      .parent = rows.is_null(2) ? std::nullopt : std::optional(rows.uuid(2)),
                      .generation = rows.integer(3),
                      .updated_at = rows.integer(4),
                      .type = rows.symbol(5),
                      .zone = rows.symbol(6),
                      .hardware = {rows.integer(7), rows.integer(8), rows.integer(9)}};
    const auto key = rows.bytes(0);
    inventories.of(key, [&](const Rows& row) {
      provider.inventories.push_back(
          {row.symbol(2), row.integer(3), row.integer(4), row.integer(5), row.integer(6), row.integer(7), row.real(8)});
    });
    traits.of(key, [&](const Rows& row) { provider.traits.push_back(row.symbol(2)); });
    aggregates.of(key, [&](const Rows& row) { provider.aggregates.push_back(row.uuid(2)); });
    labels.of(key, [&](const Rows& row) { provider.labels.push_back({row.symbol(2), row.symbol(3)}); });
    const Uuid uuid = provider.uuid;
    providers.emplace_hint(providers.end(), uuid, std::move(provider));
  }
  inventories.expect_end("inventories");
  traits.expect_end("provider_traits");
  aggregates.expect_end("provider_aggregates");
  labels.expect_end("provider_labels");
  return providers;
}

// All but those that the journal has changed since.
std::vector<Cow<Consumer>> read_consumers(Connection& connection, const NetChanges& journal) {
  std::vector<Cow<Consumer>> consumers;
  RecentSymbols symbol;
  OwnedRows allocations(connection, "SELECT * FROM allocations ORDER BY consumer, position");
  std::vector<Allocation> held;  // Reused, so that each consumer gets a vector of just the right size.
  for (Rows rows = connection.query("SELECT * FROM consumers ORDER BY uuid"); rows.next();) {
    held.clear();
    allocations.of(rows.bytes(0),
                   [&](const Rows& row) { held.push_back({row.uuid(2), symbol(row.bytes(3)), row.integer(4)}); });
    const Uuid uuid = rows.uuid(0);
    if (journal.consumers.contains(uuid)) continue;
    Consumer consumer{.uuid = uuid,
                      .name = rows.text(1),
                      .generation = rows.integer(2),
                      .updated_at = rows.integer(3),
                      .project = symbol(rows.bytes(4)),
                      .user = symbol(rows.bytes(5)),
                      .type = symbol(rows.bytes(6)),
                      .workload_class = symbol(rows.bytes(7)),
                      .allocations = held,
                      .moved_at = rows.integer(8),
                      .placed_at = rows.integer(12)};
    if (!rows.is_null(9)) consumer.own_constraints = Cow(decode_part<Constraints>(rows.bytes(9)));
    if (!rows.is_null(10)) consumer.move = Cow(decode_part<Move>(rows.bytes(10)));
    if (!rows.is_null(11)) consumer.measured_levels = decode_part<Levels>(rows.bytes(11));
    consumers.emplace_back(std::move(consumer));
  }
  allocations.expect_end("allocations");
  return consumers;
}

// The service parses these only later, when it is too late to leave a damaged file as it was.
void add_documents(Connection& connection, Fleet& fleet) {
  const char* sql = format_of(connection) == 1 ? "SELECT kind, key, text, NULL FROM documents"
                                               : "SELECT kind, key, text, checksum FROM documents";
  for (Rows rows = connection.query(sql); rows.next();) {
    const PutDocument document{rows.text(0), rows.text(1), rows.is_null(2) ? Cow<std::string>() : Cow(rows.text(2))};
    if (!rows.is_null(3) && rows.integer(3) != document_checksum(document)) {
      fail(Fault::kUnavailable, "the checksum of document {} of kind {} is wrong", quote(document.key),
           quote(document.kind));
    }
    fleet.apply(document);
  }
}

void add_others(Connection& connection, Fleet& fleet) {
  for (Rows rows = connection.query("SELECT * FROM names"); rows.next();) {
    const auto kind = rows.bytes(0) == describe(NameKind::kTrait) ? NameKind::kTrait : NameKind::kResourceClass;
    fleet.apply(PutName{kind, rows.text(1), rows.integer(2)});
  }
  for (Rows rows = connection.query("SELECT matrix FROM matrices"); rows.next();) {
    fleet.apply(PutMatrix{decode_part<Cow<SlowdownMatrix>>(rows.bytes(0))});
  }
  for (Rows rows = connection.query("SELECT * FROM classes"); rows.next();) {
    WorkloadClass declared{.name = rows.symbol(0),
                           .min_qoe = static_cast<float>(rows.real(1)),
                           .lower_qoe_is_better = rows.integer(4) != 0};
    if (!rows.is_null(2)) declared.levels = decode_part<Levels>(rows.bytes(2));
    declared.qoe_curve = decode_part<std::vector<QoePoint>>(rows.bytes(3));
    fleet.apply(PutClass{Cow(std::move(declared))});
  }
  OwnedRows metadata(connection, "SELECT * FROM aggregate_metadata ORDER BY aggregate, position");
  for (Rows rows = connection.query("SELECT * FROM aggregates ORDER BY uuid"); rows.next();) {
    Aggregate aggregate{.uuid = rows.uuid(0), .serial = rows.integer(1)};
    metadata.of(rows.bytes(0), [&](const Rows& row) { aggregate.metadata.push_back({row.symbol(2), row.symbol(3)}); });
    fleet.apply(PutAggregate{Cow(std::move(aggregate))});
  }
  metadata.expect_end("aggregate_metadata");
}

}  // namespace

Fleet load_fleet(Connection& connection) {
  const NetChanges journal = read_journal(connection);
  Fleet fleet;
  add_others(connection, fleet);
  add_documents(connection, fleet);
  for (const auto& change : journal.others) fleet.apply(change);
  auto providers = read_providers(connection);
  apply_provider_changes(providers, journal);
  add_providers(std::move(providers), fleet);
  add_consumers(read_consumers(connection, journal), journal, fleet);
  return fleet;
}

}  // namespace berth::db
