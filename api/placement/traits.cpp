#include <set>

#include "api/placement/handlers.h"
#include "base/text.h"

namespace berth::placement {
namespace {

constexpr NameKind kTrait = NameKind::kTrait;

std::set<Symbol> traits_in_use(const Fleet& fleet) {
  std::set<Symbol> used;
  for_each_provider(fleet, [&](const Provider& provider, const Node&) {
    used.insert(provider.traits.begin(), provider.traits.end());
  });
  return used;
}

std::function<bool(const std::string&)> read_name_filter(const Call& call) {
  const auto text = call.parameter("name");
  if (text && text->find(':') == std::string_view::npos) {
    invalid(
        "Badly formatted name parameter. Expected name query string parameter in form: "
        "?name=[in|startswith]:[name1,name2|prefix]. Got: \"{}\"",
        *text);
  }
  if (text && text->starts_with("in:")) {
    const auto names = split(text->substr(3), ',');
    return [wanted = std::set(names.begin(), names.end())](const std::string& name) { return wanted.contains(name); };
  }
  const std::string_view prefix = text && text->starts_with("startswith:") ? text->substr(11) : "";
  return [prefix](const std::string& name) { return name.starts_with(prefix); };
}

Response traits_response(const Call& call, const Provider& provider) {
  return fresh(call, provider.updated_at, [&](JsonWriter& out) {
    out.field("traits", provider.traits).field("resource_provider_generation", provider.generation);
  });
}

Timestamp made_at(const Fleet& fleet, const std::string& trait) {
  const Timestamp* made = fleet.added_names(kTrait).find(trait);
  return made != nullptr ? *made : 0;
}

// Only a real change makes a new generation.
const Provider& replace_traits(Transaction& transaction, const Provider& old, const std::set<Symbol>& traits) {
  if (traits == std::set(old.traits.begin(), old.traits.end())) return *transaction.fleet().provider(old.uuid);
  Provider provider = old;
  provider.traits.assign(traits.begin(), traits.end());
  std::ranges::sort(provider.traits, {},
                    [](const Symbol& trait) { return std::pair(is_custom_name(trait.text()), trait.text()); });
  return advance(transaction, std::move(provider));
}

}  // namespace

Outcome list_traits(Call& call) {
  check_query(call, shapes().trait_query);
  const auto is_named = read_name_filter(call);
  const std::string associated = lower(call.parameter("associated").value_or("any"));
  if (call.parameter("associated") && associated != "true" && associated != "false") {
    invalid(R"(The query parameter "associated" only accepts "true" or "false")");
  }
  const auto used = associated == "any" ? std::set<Symbol>() : traits_in_use(call.fleet());
  return fresh(call, 0, [&](JsonWriter& out) {
    const auto consider = [&](const std::string& name, Timestamp = 0) {
      if (is_named(name) && (associated == "any" || used.contains(Symbol(name)) == (associated == "true")))
        out.value(name);
    };
    out.array("traits", [&] {
      for (const auto& name : standard_names(kTrait)) consider(name);
      call.fleet().added_names(kTrait).for_each(consider);
    });
  });
}

Outcome show_trait(Call& call) {
  require_name(call.fleet(), kTrait, call.arguments[0], Fault::kNotFound);
  return fresh(call, made_at(call.fleet(), call.arguments[0]), no_content());
}

Outcome ensure_trait(Call& call) {
  const std::string& name = call.arguments[0];
  if (!is_custom_name(name)) {
    invalid(R"(The trait is invalid. A valid trait must be no longer than 255 characters, start with the prefix )"
            R"("CUSTOM_" and use following characters: "A"-"Z", "0"-"9" and "_")");
  }
  return WriteJob([&call, &name](Transaction& transaction) {
    const bool known = transaction.fleet().knows(kTrait, name);
    transaction.ensure_name(kTrait, Symbol(name));
    return located(call, "/traits/" + name,
                   fresh(call, made_at(transaction.fleet(), name), Response{known ? 204 : 201}));
  });
}

Outcome delete_trait(Call& call) {
  return WriteJob([&name = call.arguments[0]](Transaction& transaction) {
    const Symbol trait = require_name(transaction.fleet(), kTrait, name, Fault::kNotFound);
    if (!is_custom_name(name)) invalid("Cannot delete standard trait {}.", name);
    if (traits_in_use(transaction.fleet()).contains(trait))
      fail(Fault::kConflict, "The trait {} is in use by a resource provider.", name);
    transaction.record(DropName{kTrait, name});
    return no_content();
  });
}

Outcome show_provider_traits(Call& call) {
  return traits_response(call, require_provider(call.fleet(), call.arguments[0]));
}

Outcome set_provider_traits(Call& call) {
  return WriteJob([&call, body = read_body(call, shapes().provider_traits)](Transaction& transaction) {
    const Provider& provider = require_provider(transaction.fleet(), call.arguments[0]);
    check_generation(provider, body,
                     "Resource provider's generation already changed. Please update the generation and try again.");
    std::set<Symbol> traits;
    std::vector<std::string> unknown;
    for (const auto& item : body["traits"].items()) {
      transaction.fleet().knows(kTrait, item.text()) ? void(traits.emplace(item.text()))
                                                     : unknown.push_back(item.text());
    }
    if (!unknown.empty()) invalid("No such trait {}", join(unknown));
    return traits_response(call, replace_traits(transaction, provider, traits));
  });
}

Outcome delete_provider_traits(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    replace_traits(transaction, require_provider(transaction.fleet(), call.arguments[0]), {});
    return no_content();
  });
}

}  // namespace berth::placement
