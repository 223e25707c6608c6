#include "service/matrix/records.h"

#include <fmt/core.h>

#include "base/json_writer.h"

namespace berth {
namespace {

constexpr std::string_view kLogPrefix = "observations/";
constexpr std::string_view kEpochKind = "learning-epoch";
constexpr std::string_view kOverruledKind = "overruled-cells";

std::string log_kind(const Symbol& node_type) { return fmt::format("{}{}", kLogPrefix, node_type.text()); }

Observation decode_observation(const Json& entry) {
  Observation observation{Symbol(entry["c"].text()), {}, static_cast<float>(entry["s"].number())};
  const auto& flat = entry["b"].items();
  for (std::size_t at = 0; at + 2 < flat.size(); at += 3) {
    observation.beside.push_back({Symbol(flat[at].text()), static_cast<float>(flat[at + 1].number(1)),
                                  static_cast<float>(flat[at + 2].number())});
  }
  return observation;
}

}  // namespace

std::vector<Symbol> observed_types(const Fleet& fleet) {
  std::vector<Symbol> types;
  fleet.documents_by_kind().for_each([&](std::string_view kind, const Fleet::Documents& batches) {
    if (kind.starts_with(kLogPrefix) && !batches.empty()) types.emplace_back(kind.substr(kLogPrefix.size()));
  });
  return types;
}

const Fleet::Documents& observation_log(const Fleet& fleet, const Symbol& node_type) {
  return fleet.documents(log_kind(node_type));
}

std::size_t replay_batch(std::string_view batch, Learner& learner) {
  std::size_t count = 0;
  // A line each, since a whole batch may be more than one JSON value can hold.
  for (std::size_t from = 0, to = 0; (to = batch.find('\n', from)) != std::string::npos; from = to + 1) {
    learner.observe(decode_observation(Json::parse(batch.substr(from, to - from))));
    ++count;
  }
  return count;
}

std::size_t replay_observations(const Fleet& fleet, const Symbol& node_type, Learner& learner) {
  std::size_t count = 0;
  observation_log(fleet, node_type).for_each([&](const std::string& /*key*/, const Cow<std::string>& batch) {
    count += replay_batch(*batch, learner);
  });
  return count;
}

std::size_t observation_batches(const Fleet& fleet, const Symbol& node_type) {
  return fleet.documents(log_kind(node_type)).size();
}

std::string encode_observations(std::span<const Observation> observations) {
  std::string text;
  for (const Observation& observation : observations) {
    text += json_object([&](JsonWriter& out) {
      out.field("c", observation.workload_class).field("s", observation.slowdown);
      out.array("b", [&] {
        for (const auto& [name, count, vcpus] : observation.beside) out.value(name).value(count).value(vcpus);
      });
    });
    text += '\n';
  }
  return text;
}

std::string append_observations(Transaction& transaction, const Symbol& node_type, Cow<std::string> encoded) {
  std::string key = fmt::format("{:08}", observation_batches(transaction.fleet(), node_type));
  transaction.record(PutDocument{log_kind(node_type), key, std::move(encoded)});
  return key;
}

void drop_observations(Transaction& transaction, const Symbol& node_type) {
  const std::string kind = log_kind(node_type);
  const Fleet::Documents batches = transaction.fleet().documents(kind);
  batches.for_each([&](const std::string& key, const auto& /*batch*/) { transaction.record(DropDocument{kind, key}); });
}

std::string_view overruled_cells(const Fleet& fleet, const Symbol& node_type) {
  const std::string* json = fleet.document(kOverruledKind, node_type.text());
  // An upload to another replica empties the log, but cannot drop what this one derived.
  return json != nullptr && observation_batches(fleet, node_type) > 0 ? std::string_view(*json) : "[]";
}

void show_overruled_cells(Transaction& transaction, const Symbol& node_type, Cow<std::string> json) {
  transaction.derive(PutDocument{std::string(kOverruledKind), std::string(node_type.text()), std::move(json)});
}

void reset_learning(Transaction& transaction, const Symbol& node_type) {
  const std::string key(node_type.text());
  drop_observations(transaction, node_type);
  if (transaction.fleet().document(kOverruledKind, key) != nullptr) {
    transaction.derive(DropDocument{std::string(kOverruledKind), key});
  }
  transaction.record(PutDocument{std::string(kEpochKind), key, Cow(Uuid::random().text())});
}

std::string learning_epoch(const Fleet& fleet, const Symbol& node_type) {
  const std::string* epoch = fleet.document(kEpochKind, node_type.text());
  return epoch != nullptr ? *epoch : std::string();
}

}  // namespace berth
