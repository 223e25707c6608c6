#include "service/cloud/description.h"

#include "base/text.h"
#include "service/ledger/migrations.h"

namespace berth {

void json_fields(const auto& field, ConstOrNot<Description> auto& each) {
  field("name", each.name);
  field("running", each.running);
  field("created_at", each.created_at);
  field("properties", each.properties);
  field("class", each.workload_class);
  field("max_slowdown", each.limits.max_slowdown);
  field("min_qoe", each.limits.min_qoe);
  field("sticky", each.sticky);
  field("zone", each.zone);
  field.unless_empty("required", each.required);
  field.unless_empty("forbidden", each.forbidden);
  field("group", each.group.name);
  field.choice("policy", each.group.policy, kPolicyNames);
  field("max_per_domain", each.group.max_per_domain);
  field.unless_empty("any_of", each.member_of.any_of);
  field.unless_empty("none_of", each.member_of.none_of);
}

namespace {

const Table<Description> kDescriptions("description");  // What the cloud last said, by the workload's UUID.

// The cloud's silence clears only a value that was its own.
template <typename Value>
void follow_cloud(Value& value, const Value& said_before, const Value& said_now) {
  if (said_now != said_before && (said_now != Value() || value == said_before)) value = said_now;
}

// At first sight the cloud overrides the operator only with the rules that it would enforce.
Description assumed_before(const Consumer& consumer, const Description& now) {
  const Limits& own = consumer.constraints().limits;
  return {.workload_class = consumer.workload_class.empty() ? Symbol() : now.workload_class,
          .limits = {own.max_slowdown > 0 ? now.limits.max_slowdown : 0, own.min_qoe > 0 ? now.limits.min_qoe : 0}};
}

// berth 0.1 kept a digest of each field in a property, with a dash where Nova had said nothing.
std::optional<Description> migrated_from_digests(const Consumer& consumer, Description now) {
  const std::string digests(consumer.constraints().property(Symbol("nova:synced")).text());
  if (digests.empty()) return std::nullopt;
  const auto clear_if_unsaid = [&](const std::string& key, auto&... values) {
    if (digests.find(key + "=-") != std::string::npos) ((values = {}), ...);
  };
  clear_if_unsaid("class", now.workload_class);
  clear_if_unsaid("zone", now.zone);
  clear_if_unsaid("required", now.required, now.forbidden);
  clear_if_unsaid("group", now.group);
  clear_if_unsaid("member_of", now.member_of);
  clear_if_unsaid("max_slowdown", now.limits.max_slowdown);
  clear_if_unsaid("min_qoe", now.limits.min_qoe);
  // A zone that it said was only the present one, which a newer Nova may show not to be binding.
  if (now.zone.empty()) now.zone = consumer.constraints().zone;
  now.sticky = false;
  now.properties = {{"nova:synced", ""}, {"nova:specs", ""}, {std::string(kHeldProperty.text()), ""}};
  return now;
}

// A claim that was made anew, as after shelving, has lost all that the cloud once said of it.
std::optional<Description> said_before(const Fleet& fleet, const Consumer& consumer) {
  const auto said = kDescriptions.get(fleet, consumer.uuid.text());
  const auto is_held = [&](const auto& entry) { return !consumer.constraints().property(Symbol(entry.first)).empty(); };
  return said && std::ranges::any_of(said->properties, is_held) ? std::optional(*said) : std::nullopt;
}

std::string name_for(const Fleet& fleet, const Consumer& consumer, const std::string& name) {
  const std::string unique = unique_name(name, consumer.uuid);
  const Consumer* owner = name.empty() ? nullptr : fleet.find_consumer(name);
  const bool is_taken = name.empty() || (owner != nullptr && owner->uuid != consumer.uuid);
  return is_taken || consumer.name == unique ? unique : name;
}

void follow_membership(TreeRequest& tree, const Description& before, const Description& now) {
  const bool has_own = !tree.groups.empty() && tree.groups.front().suffix.empty();
  if (!has_own) tree.groups.insert(tree.groups.begin(), RequestGroup());
  follow_cloud(tree.groups.front().aggregates, before.member_of, now.member_of);
  if (tree.groups.front() == RequestGroup()) tree.groups.erase(tree.groups.begin());
}

void follow_properties(std::vector<Label>& properties, const Description& before, const Description& now) {
  std::erase_if(properties, [&](const Label& each) {
    const std::string key(each.key.text());
    return before.properties.contains(key) || now.properties.contains(key);
  });
  for (const auto& [key, value] : now.properties) properties.push_back({Symbol(key), Symbol(value)});
  std::ranges::sort(properties, std::less(), &Label::key);
}

Consumer merged(const Fleet& fleet, Consumer consumer, const Description& now) {
  auto known = said_before(fleet, consumer);
  if (!known) known = migrated_from_digests(consumer, now);
  const Description before = known ? *known : assumed_before(consumer, now);
  Constraints constraints = consumer.constraints();
  follow_cloud(consumer.workload_class, before.workload_class, now.workload_class);
  follow_cloud(constraints.limits.max_slowdown, before.limits.max_slowdown, now.limits.max_slowdown);
  follow_cloud(constraints.limits.min_qoe, before.limits.min_qoe, now.limits.min_qoe);
  follow_cloud(constraints.sticky, before.sticky, now.sticky);
  follow_cloud(constraints.zone, before.zone, now.zone);
  auto traits = std::pair(constraints.required, constraints.forbidden);
  follow_cloud(traits, {before.required, before.forbidden}, {now.required, now.forbidden});
  std::tie(constraints.required, constraints.forbidden) = traits;
  Group group = constraints.group.value_or(Group());
  follow_cloud(group, before.group, now.group);
  constraints.group = group.name.empty() ? std::nullopt : std::optional(group);
  follow_membership(constraints.tree, before, now);
  follow_properties(constraints.properties, before, now);
  constraints.stopped = !now.running;
  consumer.set_constraints(constraints);
  consumer.name = name_for(fleet, consumer, now.name);
  if (now.created_at > 0) consumer.placed_at = now.created_at;
  return consumer;
}

bool is_same_workload(const Consumer& a, const Consumer& b) {
  return a.workload() == b.workload() && a.placed_at == b.placed_at;
}

}  // namespace

std::string unique_name(std::string_view name, const Uuid& uuid) {
  constexpr std::size_t kLongestStart = 200;
  std::size_t length = std::min(name.size(), kLongestStart);
  while (!is_utf8(name.substr(0, length))) --length;
  return std::string(trim(fmt::format("{} ({})", name.substr(0, length), uuid.text().substr(0, 13))));
}

bool is_described(const Fleet& fleet, const Consumer& consumer, const Description& description) {
  const auto said = kDescriptions.get(fleet, consumer.uuid.text());
  return said && *said == description && is_same_workload(merged(fleet, consumer, description), consumer);
}

void describe(Transaction& transaction, const Uuid& workload, const Description& description) {
  const Consumer* old = transaction.fleet().consumer(workload);
  if (old == nullptr) return;
  if (Consumer now = merged(transaction.fleet(), *old, description); !is_same_workload(now, *old))
    transaction.amend_consumer(std::move(now));
  kDescriptions.put(transaction, workload.text(), description);
}

std::vector<Uuid> described_but_gone(const Fleet& fleet) {
  std::vector<Uuid> gone;
  kDescriptions.texts(fleet).for_each([&](const std::string& key, const auto& /*text*/) {
    const Uuid uuid = Uuid::parse(key).value_or(Uuid());
    if (fleet.consumer(uuid) == nullptr && stand_in_of(fleet, uuid) == nullptr) gone.push_back(uuid);
  });
  return gone;
}

void forget_description(Transaction& transaction, const Uuid& workload) {
  kDescriptions.drop(transaction, workload.text());
}

}  // namespace berth
