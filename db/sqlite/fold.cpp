#include "db/sqlite/fold.h"

#include "db/change_codec.h"

namespace berth::db {
namespace {

template <typename Holder>
std::string encode_if_present(const Holder& part) {
  return part ? encode_part(*part) : std::string();
}

class TableWriter {
 public:
  explicit TableWriter(Connection& connection) : sql_(connection) {}

  void write(const NetChanges& net) {
    for (const auto& [uuid, provider] : net.providers) {
      const std::string key = uuid.text();
      erase_provider(key);
      if (provider) insert_provider(key, *provider);
    }
    for (const auto& [uuid, touch] : net.touches) {
      sql_.run("UPDATE providers SET generation = ?, updated_at = ? WHERE uuid = ?", touch.generation, touch.updated_at,
               uuid.text());
    }
    for (const auto& [uuid, consumer] : net.consumers) {
      const std::string key = uuid.text();
      // Most consumers are new, so trying the insert first saves a search.
      if (consumer && insert_consumer(key, *consumer)) continue;
      sql_.run("DELETE FROM consumers WHERE uuid = ?", key);
      sql_.run("DELETE FROM allocations WHERE consumer = ?", key);
      if (consumer) insert_consumer(key, *consumer);
    }
    for (const auto& change : net.others) {
      std::visit(
          [this](const auto& step) {
            if constexpr (requires { this->write_other(step); }) write_other(step);
          },
          change);
    }
  }

 private:
  void erase_provider(const std::string& key) {
    sql_.run("DELETE FROM providers WHERE uuid = ?", key);
    if (sqlite3_changes(sql_.handle()) == 0) return;
    sql_.run("DELETE FROM inventories WHERE provider = ?", key);
    sql_.run("DELETE FROM provider_traits WHERE provider = ?", key);
    sql_.run("DELETE FROM provider_aggregates WHERE provider = ?", key);
    sql_.run("DELETE FROM provider_labels WHERE provider = ?", key);
  }

  void insert_provider(const std::string& key, const Provider& provider) {
    const auto parent = provider.parent ? std::optional(provider.parent->text()) : std::nullopt;
    sql_.run("INSERT INTO providers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key, provider.name, parent,
             provider.generation, provider.updated_at, provider.type, provider.zone, provider.hardware.network_bytes,
             provider.hardware.disk_bytes, provider.hardware.threads_per_core);
    for (std::int64_t at = 0; const auto& stock : provider.inventories) {
      sql_.run("INSERT INTO inventories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", key, at++, stock.resource, stock.total,
               stock.reserved, stock.min_unit, stock.max_unit, stock.step_size, stock.allocation_ratio);
    }
    for (std::int64_t at = 0; const auto& trait : provider.traits) {
      sql_.run("INSERT INTO provider_traits VALUES (?, ?, ?)", key, at++, trait);
    }
    for (std::int64_t at = 0; const auto& aggregate : provider.aggregates) {
      sql_.run("INSERT INTO provider_aggregates VALUES (?, ?, ?)", key, at++, aggregate.text());
    }
    for (std::int64_t at = 0; const auto& label : provider.labels) {
      sql_.run("INSERT INTO provider_labels VALUES (?, ?, ?, ?)", key, at++, label.key, label.value);
    }
  }

  // False, with nothing written, if the consumer is there already.
  bool insert_consumer(const std::string& key, const Consumer& consumer) {
    sql_.run("INSERT OR IGNORE INTO consumers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key, consumer.name,
             consumer.generation, consumer.updated_at, consumer.project, consumer.user, consumer.type,
             consumer.workload_class, consumer.moved_at, Blob{encode_if_present(consumer.own_constraints)},
             Blob{encode_if_present(consumer.move)}, Blob{encode_if_present(consumer.measured_levels)},
             consumer.placed_at);
    if (sqlite3_changes(sql_.handle()) == 0) return false;
    for (std::int64_t at = 0; const auto& held : consumer.allocations) {
      sql_.run("INSERT INTO allocations VALUES (?, ?, ?, ?, ?)", key, at++, held.provider.text(), held.resource,
               held.amount);
    }
    return true;
  }

  void write_other(const PutName& change) {
    sql_.run("REPLACE INTO names VALUES (?, ?, ?)", describe(change.kind), change.name, change.updated_at);
  }
  void write_other(const DropName& change) {
    sql_.run("DELETE FROM names WHERE kind = ? AND name = ?", describe(change.kind), change.name);
  }
  void write_other(const PutMatrix& change) {
    sql_.run("REPLACE INTO matrices VALUES (?, ?)", change.matrix->node_type(), Blob{encode_part(change.matrix)});
  }
  void write_other(const DropMatrix& change) { sql_.run("DELETE FROM matrices WHERE node_type = ?", change.node_type); }
  void write_other(const PutClass& change) {
    const WorkloadClass& declared = *change.workload_class;
    sql_.run("REPLACE INTO classes VALUES (?, ?, ?, ?, ?)", declared.name, double{declared.min_qoe},
             Blob{encode_if_present(declared.levels)}, Blob{encode_part(declared.qoe_curve)},
             std::int64_t{declared.lower_qoe_is_better ? 1 : 0});
  }
  void write_other(const DropClass& change) { sql_.run("DELETE FROM classes WHERE name = ?", change.name); }
  void write_other(const PutAggregate& change) {
    const std::string key = change.aggregate->uuid.text();
    sql_.run("REPLACE INTO aggregates VALUES (?, ?)", key, change.aggregate->serial);
    sql_.run("DELETE FROM aggregate_metadata WHERE aggregate = ?", key);
    for (std::int64_t at = 0; const auto& label : change.aggregate->metadata) {
      sql_.run("INSERT INTO aggregate_metadata VALUES (?, ?, ?, ?)", key, at++, label.key, label.value);
    }
  }
  void write_other(const PutDocument& change) {
    const auto text = change.text ? std::optional<std::string_view>(*change.text) : std::nullopt;
    const auto write = [&](const auto& content) {
      sql_.run("REPLACE INTO documents VALUES (?, ?, ?, ?)", change.kind, change.key, content,
               document_checksum(change));
    };
    // SQLite's own tools cut text at a NUL.
    text && text->find('\0') != std::string_view::npos ? write(Blob{*text}) : write(text);
  }
  void write_other(const DropDocument& change) {
    sql_.run("DELETE FROM documents WHERE kind = ? AND key = ?", change.kind, change.key);
  }

  Connection& sql_;
};

}  // namespace

void write_to_tables(Connection& connection, const NetChanges& net) { TableWriter(connection).write(net); }

}  // namespace berth::db
