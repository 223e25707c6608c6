#include "service/input/demands.h"

#include <functional>

#include "service/input/names.h"
#include "service/input/workload.h"

namespace berth {
namespace {

constexpr std::size_t kMaxInGroups = 256;

// An item is "X", "!X", or a list of which any one will do.
template <typename Item>
Condition<Item> read_condition(const std::optional<Field>& field,
                               const std::function<Item(std::string_view, const Field&)>& parse) {
  Condition<Item> condition;
  for (const auto& entry : field ? field->items(kMaxInGroups) : std::vector<Field>()) {
    if (entry.json().as<Json::Array>() != nullptr) {
      auto& choices = condition.any_of.emplace_back();
      for (const auto& choice : entry.items(kMaxInGroups)) choices.push_back(parse(choice.text(), choice));
      if (choices.empty()) entry.reject("needs at least one item.");
    } else if (entry.text().starts_with('!')) {
      condition.none_of.push_back(parse(entry.text().substr(1), entry));
    } else {
      condition.any_of.push_back({parse(entry.text(), entry)});
    }
  }
  return condition;
}

Condition<Uuid> read_membership(const Field& object) {
  return read_condition<Uuid>(object.find("member_of"), [](std::string_view text, const Field& field) {
    return Field(Json(std::string(text)), std::string(field.place())).uuid();
  });
}

RequestGroup read_request_group(std::string_view suffix, const Field& field) {
  field.allow({"resources", "required", "member_of"});
  check_name(suffix, field.place());
  RequestGroup group{.suffix = std::string(suffix), .aggregates = read_membership(field)};
  if (const auto resources = field.find("resources")) group.resources = read_amounts(*resources);
  group.traits = read_condition<Symbol>(field.find("required"), [](std::string_view text, const Field& item) {
    return vocabulary_name(NameKind::kTrait, text, item.place());
  });
  if (group.resources.empty() && group.traits.any_of.empty() && group.aggregates.any_of.empty()) {
    field.reject("needs resources, a required trait or an aggregate.");
  }
  return group;
}

void read_request_groups(const Field& body, TreeRequest& tree) {
  std::erase_if(tree.groups, [](const RequestGroup& group) { return !group.suffix.empty(); });
  tree.same_subtree.clear();
  if (const auto groups = body.find("groups")) {
    for (const auto& [suffix, field] : groups->members(kMaxInGroups))
      tree.groups.push_back(read_request_group(suffix, field));
  }
}

void read_subtrees(const Field& subtrees, TreeRequest& tree) {
  tree.same_subtree.clear();
  for (const auto& list : subtrees.items(kMaxInGroups)) {
    auto& suffixes = tree.same_subtree.emplace_back();
    for (const auto& suffix : list.items(kMaxInGroups)) {
      if (std::ranges::count(tree.groups, suffix.name(), &RequestGroup::suffix) == 0)
        suffix.reject("there is no such group.");
      suffixes.push_back(suffix.text());
    }
    if (suffixes.empty()) list.reject("needs at least one group.");
  }
}

template <typename Item>
void write_condition(JsonWriter& out, std::string_view key, const Condition<Item>& condition) {
  if (condition.empty()) return;
  out.array(key, [&] {
    for (const auto& choices : condition.any_of) choices.size() == 1 ? out.value(choices.front()) : out.value(choices);
    for (const auto& item : condition.none_of) out.value('!' + std::string(item.text()));
  });
}

}  // namespace

void merge_demands(const Field& body, Workload& workload) {
  constexpr std::array<std::string_view, 2> kPolicies{"none", "isolate"};
  TreeRequest& tree = workload.constraints.tree;
  std::vector<Amount> own =
      body.mentions("resources") ? read_amounts(body.at("resources")) : ungrouped_resources(workload);
  if (body.mentions("groups")) read_request_groups(body, tree);
  if (body.mentions("member_of")) {
    std::erase_if(tree.groups, [](const RequestGroup& group) { return group.suffix.empty(); });
    if (auto aggregates = read_membership(body); !aggregates.empty())
      tree.groups.push_back({.aggregates = std::move(aggregates)});
  }
  if (const auto policy = body.find("group_policy")) tree.isolate = policy->choice(kPolicies) == 1;
  if (const auto subtrees = body.find("same_subtree")) read_subtrees(*subtrees, tree);
  std::ranges::sort(tree.groups, {}, &RequestGroup::suffix);
  for (const auto& group : tree.groups) {
    for (const auto& [resource, amount] : group.resources) {
      auto at = std::ranges::lower_bound(own, resource, std::less<>(), &Amount::resource);
      if (at == own.end() || at->resource != resource) at = own.insert(at, {resource});
      at->amount += amount;
    }
  }
  workload.resources = own.empty() ? read_amounts(body.at("resources")) : std::move(own);
}

void write_demands(JsonWriter& out, const Workload& workload) {
  const TreeRequest& tree = workload.constraints.tree;
  out.object([&] {
    if (const auto own = ungrouped_resources(workload); !own.empty()) write_json(out.key("resources"), own);
    if (tree.groups.front().suffix.empty()) write_condition(out, "member_of", tree.groups.front().aggregates);
    out.object("groups", [&] {
      for (const auto& group : tree.groups) {
        if (group.suffix.empty()) continue;
        out.object(group.suffix, [&] {
          if (!group.resources.empty()) write_json(out.key("resources"), group.resources);
          write_condition(out, "required", group.traits);
          write_condition(out, "member_of", group.aggregates);
        });
      }
    });
    out.field("group_policy", tree.isolate ? "isolate" : "none").field("same_subtree", tree.same_subtree);
  });
}

}  // namespace berth
