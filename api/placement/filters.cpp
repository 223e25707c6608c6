#include "api/placement/filters.h"

#include <cmath>

#include "base/text.h"

namespace berth::placement {
namespace {

constexpr std::string_view kBadQuery = "Invalid query string parameters:";
constexpr std::size_t kMaxGroups = 256;
const std::string kBadValue = "placement.query.bad_value";

std::vector<std::string_view> values_of(const Call& call, std::string_view key) {
  std::vector<std::string_view> values;
  for (const auto& [name, value] : call.query) {
    if (name == key) values.emplace_back(value);
  }
  return values;
}

// Digits beyond any capacity still make a number.
std::optional<std::int64_t> parse_large(std::string_view text) {
  constexpr std::int64_t kBeyondAny = std::int64_t{1} << 52;
  if (const auto value = parse_integer(trim(text))) return std::min(*value, kBeyondAny);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos ? std::optional(kBeyondAny)
                                                                                         : std::nullopt;
}

std::vector<Amount> read_resources(std::string_view text) {
  std::vector<Amount> amounts;
  for (const auto entry : split(text, ',')) {
    const auto parts = split(entry, ':');
    if (parts.size() != 2) {
      invalid(
          "Badly formed resources parameter. Expected resources query string parameter in form: "
          "?resources=VCPU:2,MEMORY_MB:1024. Got: {}.",
          trim(text).empty() ? "empty string" : entry);
    }
    const auto amount = parse_large(parts[1]);
    if (!amount) invalid("Requested resource {} expected positive integer amount. Got: {}.", parts[0], parts[1]);
    if (*amount < 1) invalid("Requested resource {} requires amount >= 1. Got: {}.", parts[0], *amount);
    std::erase_if(amounts, [&](const Amount& earlier) { return earlier.resource.text() == parts[0]; });
    amounts.push_back({Symbol(parts[0]), *amount});
  }
  return amounts;
}

void add_any_traits(std::string_view text, bool allowed, Condition<Symbol>& traits) {
  constexpr std::string_view kForm = "in:HW_CPU_X86_VMX,CUSTOM_MAGIC";
  if (!allowed) invalid("{} The format '{}' only supported since microversion 1.39. Got: {}", kBadQuery, kForm, text);
  auto& choices = traits.any_of.emplace_back();
  for (const auto name : split(text.substr(3), ',')) choices.emplace_back(trim(name));
  if (std::ranges::any_of(choices, &Symbol::empty)) {
    invalid("{} Expected 'required' parameter value of the form: {}. Got an empty trait in: {}", kBadQuery, kForm,
            text);
  }
  if (std::ranges::any_of(choices, [](const Symbol& name) { return name.text().starts_with('!'); })) {
    invalid("{} The format '{}' does not support forbidden traits. Got: {}", kBadQuery, kForm, text);
  }
}

void add_traits(std::string_view text, bool may_forbid, bool may_choose, Condition<Symbol>& traits) {
  if (text.starts_with("in:")) {
    add_any_traits(text, may_choose, traits);
    return;
  }
  const auto refuse = [&](std::string_view got) {
    invalid("{} Expected 'required' parameter value of the form: HW_CPU_X86_VMX,{}CUSTOM_MAGIC. {} {}", kBadQuery,
            may_forbid ? "!" : "", got, text);
  };
  for (const auto piece : split(text, ',')) {
    const std::string_view entry = trim(piece);
    const auto start = entry.find_first_not_of('!');
    if (start == std::string_view::npos) refuse("Got an empty trait in:");
    start > 0 ? traits.none_of.push_back(Symbol(entry.substr(start))) : traits.any_of.push_back({Symbol(entry)});
  }
  if (!may_forbid && !traits.none_of.empty()) refuse("Got:");
}

void add_aggregates(std::string_view text, Condition<Uuid>& aggregates) {
  const bool forbids = text.starts_with('!');
  std::string_view list = text.substr(forbids ? 1 : 0);
  if (list.starts_with("in:")) {
    list.remove_prefix(3);
  } else if (list.find(',') != std::string_view::npos) {
    invalid(
        "Multiple values for 'member_of' must be prefixed with the 'in:' or '!in:' keyword using the valid "
        "microversion. Got: {}",
        text);
  }
  auto& uuids = forbids ? aggregates.none_of : aggregates.any_of.emplace_back();
  for (const auto entry : split(list, ',')) {
    const auto uuid = parse_loose_uuid(entry);
    if (!uuid) invalid("{} Expected 'member_of' parameter to contain valid UUID(s). Got: {}", kBadQuery, entry);
    uuids.push_back(*uuid);
  }
}

// The lists of required traits of which every one is also forbidden.
std::vector<std::string> contradictions(const Condition<Symbol>& traits) {
  std::vector<std::string> found;
  for (const auto& choices : traits.any_of) {
    if (!std::ranges::all_of(choices, [&](const Symbol& trait) { return traits.forbids({trait}); })) continue;
    std::vector<std::string> names;
    for (const auto& trait : choices) names.emplace_back(trait.text());
    std::ranges::sort(names);
    found.push_back(join(names));
  }
  return found;
}

void read_request_wide(const Call& call, CandidateQuery& query) {
  if (const auto limits = values_of(call, "limit"); !limits.empty())
    query.limit = std::max<std::int64_t>(parse_large(limits.front()).value_or(0), 0);
  if (const auto policies = values_of(call, "group_policy"); !policies.empty())
    query.request.isolate = policies.front() == "isolate";
  const auto roots = values_of(call, "root_required");
  if (roots.size() > 1) {
    throw Error(Fault::kInvalid, "Query parameter 'root_required' may be specified only once.",
                "placement.query.duplicate_key");
  }
  if (!roots.empty()) add_traits(roots.front(), true, false, query.root_traits);
  if (const auto both = contradictions(query.root_traits); !both.empty()) {
    throw Error(Fault::kInvalid, "Conflicting required and forbidden traits found in root_required: " + join(both),
                kBadValue);
  }
  for (const auto value : values_of(call, "same_subtree")) {
    auto& suffixes = query.request.same_subtree.emplace_back();
    for (const auto suffix : split(value, ',')) suffixes.emplace_back(trim(suffix));
    if (std::ranges::count(suffixes, "") > 0) {
      throw Error(Fault::kInvalid, "Empty string (unsuffixed group) can not be specified in `same_subtree`", kBadValue);
    }
  }
}

std::vector<std::string> suffixes_where(const TreeRequest& request, std::string_view prefix,
                                        const std::function<bool(const RequestGroup&)>& holds) {
  std::vector<std::string> found;
  for (const auto& group : request.groups) {
    if (holds(group)) found.push_back(std::string(prefix) + group.suffix);
  }
  return found;
}

void refuse_resourceless_groups(const TreeRequest& request) {
  const auto traits = suffixes_where(
      request, "required", [](const auto& group) { return group.resources.empty() && !group.traits.any_of.empty(); });
  if (!traits.empty()) {
    invalid("All traits parameters must be associated with resources. Found the following orphaned traits keys: {}",
            join(traits));
  }
  const auto members = suffixes_where(
      request, "member_of", [](const auto& group) { return group.resources.empty() && !group.aggregates.empty(); });
  if (!members.empty()) {
    invalid(
        "All member_of parameters must be associated with resources. Found the following orphaned member_of keys: {}",
        join(members));
  }
  if (std::ranges::any_of(request.groups, [](const auto& group) { return group.resources.empty(); }))
    invalid("All request groups must specify resources.");
  if (request.groups.empty()) invalid("At least one request group (`resources` or `resources{{$S}}`) is required.");
}

void check_subtrees(const TreeRequest& request) {
  if (std::ranges::all_of(request.groups, [](const auto& group) { return group.resources.empty(); })) {
    throw Error(Fault::kInvalid, "There must be at least one resources or resources[$S] parameter.",
                "placement.query.missing_value");
  }
  std::vector<std::string> named;
  for (const auto& suffixes : request.same_subtree) named.insert(named.end(), suffixes.begin(), suffixes.end());
  const auto loose = suffixes_where(request, "", [&](const auto& group) {
    return group.resources.empty() && std::ranges::count(named, group.suffix) == 0;
  });
  if (!loose.empty()) {
    throw Error(
        Fault::kInvalid,
        fmt::format(
            "Resourceless suffixed group request should be specified in `same_subtree` query param: bad group(s) - {}.",
            python_list(loose)),
        kBadValue);
  }
  const auto all = suffixes_where(request, "", [](const auto&) { return true; });
  std::erase_if(named, [&](const auto& suffix) { return std::ranges::count(all, suffix) > 0; });
  if (!named.empty()) {
    throw Error(Fault::kInvalid,
                fmt::format("Real suffixes should be specified in `same_subtree`: {} not found in {}.",
                            python_list(named), python_list(all)),
                kBadValue);
  }
}

}  // namespace

RequestGroup read_group(const Call& call, const std::string& suffix) {
  RequestGroup group{suffix};
  for (const auto value : values_of(call, "resources" + suffix)) group.resources = read_resources(value);
  auto required = values_of(call, "required" + suffix);
  if (call.version < 39 && !required.empty()) required = {required.back()};
  for (const auto value : required) add_traits(value, call.version >= 22, call.version >= 39, group.traits);
  const auto memberships = values_of(call, "member_of" + suffix);
  if (call.version < 24 && memberships.size() > 1) invalid("Multiple member_of{} parameters are not supported", suffix);
  for (const auto value : memberships) add_aggregates(value, group.aggregates);
  if (call.version < 32 && !group.aggregates.none_of.empty()) {
    invalid("Forbidden member_of{} parameters are not supported in the specified microversion", suffix);
  }
  for (const auto value : values_of(call, "in_tree" + suffix)) {
    group.in_tree = parse_loose_uuid(trim(value));
    if (!group.in_tree) invalid("{} Expected 'in_tree' parameter to be a format of uuid. Got: {}", kBadQuery, value);
  }
  return group;
}

CandidateQuery read_candidate_query(const Call& call) {
  CandidateQuery query{.one_provider_per_tree = call.version < 29};
  read_request_wide(call, query);
  auto& groups = query.request.groups;
  for (const auto& [name, value] : call.query) {
    for (const std::string_view key : {"resources", "required", "member_of", "in_tree"}) {
      if (!name.starts_with(key) || std::ranges::count(groups, name.substr(key.size()), &RequestGroup::suffix) > 0)
        continue;
      if (groups.size() == kMaxGroups) invalid("{} there may be at most {} request groups.", kBadQuery, kMaxGroups);
      groups.push_back(read_group(call, name.substr(key.size())));
    }
  }
  call.version >= 36 ? check_subtrees(query.request) : refuse_resourceless_groups(query.request);
  std::vector<std::string> conflicts;
  for (const auto& group : groups) {
    for (const auto& names : contradictions(group.traits))
      conflicts.push_back(fmt::format("required{}: ({})", group.suffix, names));
  }
  std::ranges::sort(conflicts);
  if (!conflicts.empty())
    invalid("Conflicting required and forbidden traits found in the following traits keys: {}", join(conflicts));
  if (!call.parameter("group_policy") &&
      std::ranges::count_if(groups, [](const auto& group) { return !group.suffix.empty(); }) > 1) {
    invalid(R"(The "group_policy" parameter is required when specifying more than one "resources{{N}}" parameter.)");
  }
  return query;
}

void check_traits_exist(const Fleet& fleet, const Condition<Symbol>& traits, std::string_view preamble) {
  const auto check = [&](const std::vector<Symbol>& names) {
    for (const auto& name : names) require_name(fleet, NameKind::kTrait, name.text(), Fault::kInvalid, preamble);
  };
  std::ranges::for_each(traits.any_of, check);
  check(traits.none_of);
}

void check_classes_exist(const Fleet& fleet, const std::vector<Amount>& resources) {
  for (const auto& wanted : resources) {
    require_name(fleet, NameKind::kResourceClass, wanted.resource.text(), Fault::kInvalid,
                 "Invalid resource class in resources parameter: ");
  }
}

}  // namespace berth::placement
