#include "api/placement/shapes.h"

#include <functional>

#include "core/provider.h"
#include "core/standard_names.h"

namespace berth::placement {
namespace {

using enum Schema::Type;

bool made_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}
bool is_capitals(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char c) { return (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_'; });
}
bool is_counting_number(std::string_view text) { return made_of(text, "0123456789") && text.front() != '0'; }
bool is_suffix(std::string_view text) {
  return text.size() <= 64 && made_of(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
}
bool looks_like_uuid(std::string_view text) {
  return text.size() == Uuid::kTextLength && made_of(text, "0123456789-abcdefABCDEF");
}

const Pattern kCapitals{"^[A-Z0-9_]+$", is_capitals};
const Pattern kUuidKey{"^[0-9a-fA-F-]{36}$", looks_like_uuid};
const Schema kText{kString};
const Schema kWhole{kInteger};
const Schema kUuidText{.type = kString, .is_uuid = true};
const Schema kShortText{.type = kString, .least = 1, .most = kMaxNameLength};

Property must(std::string key, Schema schema, int since = 0, int until = kLatestVersion) {
  return {{std::move(key)}, std::move(schema), true, since, until};
}
Property may(std::string key, Schema schema, int since = 0, int until = kLatestVersion) {
  return {{std::move(key)}, std::move(schema), false, since, until};
}
Schema record(std::vector<Property> properties) { return {.properties = std::move(properties)}; }
Schema keyed(const Pattern& key, Schema value, double least, bool open = false) {
  return {.least = least, .properties = {{key, std::move(value)}}, .open = open};
}
Schema list_of(Schema item, double least = 0) { return {.type = kArray, .least = least, .items = {std::move(item)}}; }
Schema matching(Schema text, const Pattern& pattern) {
  text.pattern = pattern;
  return text;
}

Schema provider_shape(bool is_new) {
  Schema shape = record({must("name", {.type = kString, .most = 200}),
                         may("parent_provider_uuid", {.type = kString, .nullable = true, .is_uuid = true}, 14)});
  if (is_new) shape.properties.push_back(may("uuid", kUuidText));
  return shape;
}

Schema inventory_shape(std::vector<Property> own) {
  const Schema from_one{.type = kInteger, .least = 1, .most = kMaxAmount};
  own.insert(own.end(), {must("total", from_one), may("reserved", {.type = kInteger, .least = 0, .most = kMaxAmount}),
                         may("min_unit", from_one), may("max_unit", from_one), may("step_size", from_one),
                         may("allocation_ratio", {.type = kNumber, .most = 3.40282e38})});
  return record(std::move(own));
}

Schema allocation_shape(int emptiable_since) {
  const Property amounts = must("resources", keyed(kCapitals, {.type = kInteger, .least = 1}, 1));
  const Schema listed = list_of(record({must("resource_provider", record({must("uuid", kUuidText)})), amounts}), 1);
  const Schema share = record({may("generation", kWhole), amounts});
  return record({must("allocations", listed, 0, 11),
                 must("allocations", keyed(kUuidKey, share, 1), 12, emptiable_since - 1),
                 must("allocations", keyed(kUuidKey, share, 0), emptiable_since), must("project_id", kShortText, 8),
                 must("user_id", kShortText, 8), must("consumer_generation", {.type = kInteger, .nullable = true}, 28),
                 may("mappings",
                     keyed({"[a-zA-Z0-9_-]{1,64}", [](std::string_view key) { return !key.empty(); }},
                           list_of(kUuidText, 1), 1, true),
                     34),
                 must("consumer_type", matching(kShortText, kCapitals), 38)});
}

constexpr std::array<std::string_view, 4> kGroupKeys{"resources", "required", "member_of", "in_tree"};

template <std::size_t Key>
void add_group_key(Schema& query, int alone_since, int numbered_since) {
  static constexpr std::string_view kKey = kGroupKeys[Key];
  const auto numbered = [](std::string_view key) {
    return key == kKey || (key.starts_with(kKey) && is_counting_number(key.substr(kKey.size())));
  };
  const auto named = [](std::string_view key) {
    return key == kKey || (key.starts_with(kKey) && is_suffix(key.substr(kKey.size())));
  };
  const std::string key(kKey);
  query.properties.push_back({{key}, kText, Key == 0, alone_since, numbered_since - 1});
  query.properties.push_back({{'^' + key + "([1-9][0-9]*)?$", numbered}, kText, false, numbered_since, 32});
  query.properties.push_back({{'^' + key + "([a-zA-Z0-9_-]{1,64})?$", named}, kText, false, 33});
}

Schema candidate_query_shape() {
  Schema query =
      record({may("limit", matching({.type = kString, .least = 1}, {"^[1-9][0-9]*$", is_counting_number}), 16),
              may("group_policy", {.type = kString, .choices = {"none", "isolate"}}, 25),
              may("root_required", kText, 35), may("same_subtree", kText, 36)});
  add_group_key<0>(query, 10, 25);
  add_group_key<1>(query, 17, 25);
  add_group_key<2>(query, 21, 25);
  add_group_key<3>(query, 31, 31);
  return query;
}

Shapes make_shapes() {
  const Property generation = must("resource_provider_generation", kWhole);
  const Property any_generation = may("resource_provider_generation", kWhole);
  const Schema inventories =
      record({generation, must("inventories", keyed(kCapitals, inventory_shape({any_generation}), 0, true))});
  const Schema uuids{.type = kArray, .items = {kUuidText}, .unique = true};
  const Pattern custom{"^CUSTOM_[A-Z0-9_]+$", [](std::string_view name) {
                         return name.starts_with("CUSTOM_") && is_capitals(name.substr(7));
                       }};
  const Pattern type_filter{"^[A-Z0-9_]+$|^all|^unknown$", [](std::string_view type) {
                              return is_capitals(type) || type.starts_with("all") || type == "unknown";
                            }};
  return {
      .new_provider = provider_shape(true),
      .provider_update = provider_shape(false),
      .provider_query = record({may("name", kText), may("uuid", kUuidText), may("member_of", kText, 3),
                                may("resources", kText, 4), may("in_tree", kUuidText, 14), may("required", kText, 18)}),
      .new_inventory = inventory_shape({any_generation, must("resource_class", matching(kText, kCapitals))}),
      .inventory_update = inventory_shape({generation}),
      .inventories = inventories,
      .aggregate_list = uuids,
      .aggregates = record({must("aggregates", uuids), generation}),
      .provider_traits = record({must("traits", list_of(kShortText)), generation}),
      .trait_query = record({may("name", kText), may("associated", kText)}),
      .resource_class = record({must("name", matching({.type = kString, .most = kMaxNameLength}, custom))}),
      .allocation = allocation_shape(28),
      .allocations = keyed(kUuidKey, allocation_shape(13), 1),
      .reshape = record({must("inventories", keyed(kUuidKey, inventories, 1)),
                         must("allocations", keyed(kUuidKey, allocation_shape(13), 0))}),
      .usage_query = record({must("project_id", kShortText), may("user_id", kShortText),
                             may("consumer_type", matching(kShortText, type_filter), 38)}),
      .candidate_query = candidate_query_shape()};
}

}  // namespace

const Shapes& shapes() {
  static const Shapes all = make_shapes();
  return all;
}

}  // namespace berth::placement
