#include "connectors/prometheus/progress.h"

#include <boost/crc.hpp>

#include "base/error.h"
#include "service/ledger/table.h"

namespace berth::prom {

void json_fields(const auto& field, ConstOrNot<Progress> auto& progress) {
  field("source", progress.source);
  field("newest", progress.newest);
  field("pass", progress.pass);
  field("pass_from", progress.pass_from);
  field("pass_until", progress.pass_until);
}

namespace {

const Table<Progress> kProgress("prometheus");
const std::string kProgressKey = "progress";
// By a node's or workload's UUID: the number of the pass that took it on.
const std::string kEnrolmentKind = "prometheus_pass";

std::string source_digest(const PrometheusConfig& config) {
  std::string all = fmt::format("{}\n{}\n", config.url + config.tenant, config.history_days);
  for (const PrometheusExporter& exporter : config.exporters) {
    for (const std::string& label : exporter.labels) all += label + '\n';
    all += exporter.names_query + '\n';
    for (const PrometheusQuery& query : exporter.queries) all += fmt::format("{} {}\n", query.is_per_cent, query.text);
  }
  boost::crc_32_type digest;
  digest.process_bytes(all.data(), all.size());
  return fmt::format("{:08x}", digest.checksum());
}

Progress stored_progress(const Fleet& fleet) {
  const auto stored = kProgress.get(fleet, kProgressKey);
  return stored ? *stored : Progress();
}

void drop_enrolments(Transaction& transaction, const std::function<bool(const Uuid&)>& is_void) {
  std::vector<std::string> keys;
  transaction.fleet().documents(kEnrolmentKind).for_each([&](const std::string& key, const auto& /*pass*/) {
    if (is_void(Uuid::parse(key).value_or(Uuid()))) keys.push_back(key);
  });
  for (std::string& key : keys) transaction.record(DropDocument{kEnrolmentKind, std::move(key)});
}

}  // namespace

Progress load_progress(const Fleet& fleet, const PrometheusConfig& config) {
  const Progress fresh{.source = source_digest(config)};
  const Progress stored = stored_progress(fleet);
  return stored.source == fresh.source ? stored : fresh;
}

void store_progress(Transaction& transaction, const Progress& progress) {
  if (stored_progress(transaction.fleet()).source != progress.source) {
    drop_enrolments(transaction, [](const Uuid& /*uuid*/) { return true; });
  }
  kProgress.put(transaction, kProgressKey, progress);
}

SubjectIds find_newcomers(const Fleet& fleet) {
  const Fleet::Documents& enrolled = fleet.documents(kEnrolmentKind);
  SubjectIds newcomers;
  const auto look_at = [&](const Uuid& uuid) {
    if (enrolled.find(uuid.text()) == nullptr) newcomers.insert(uuid);
  };
  fleet.for_each_node([&](const Node& node) { look_at(node.root().uuid); });
  fleet.consumers().for_each([&](const Uuid& uuid, const auto& /*consumer*/) { look_at(uuid); });
  return newcomers;
}

SubjectIds members_of_pass(const Fleet& fleet, std::int64_t pass) {
  const std::string wanted = std::to_string(pass);
  SubjectIds members;
  fleet.documents(kEnrolmentKind).for_each([&](const std::string& key, const Cow<std::string>& number) {
    if (*number == wanted) members.insert(Uuid::parse(key).value_or(Uuid()));
  });
  return members;
}

void enrol_in_pass(Transaction& transaction, const SubjectIds& members, std::int64_t pass) {
  const Cow<std::string> number(std::to_string(pass));
  for (const Uuid& uuid : members) transaction.record(PutDocument{kEnrolmentKind, uuid.text(), number});
  const Fleet& fleet = transaction.fleet();
  drop_enrolments(transaction,
                  [&](const Uuid& uuid) { return fleet.consumer(uuid) == nullptr && fleet.provider(uuid) == nullptr; });
}

}  // namespace berth::prom
