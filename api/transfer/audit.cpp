#include "api/transfer/audit.h"

#include <cctype>
#include <set>

#include "api/v1/field.h"
#include "core/text.h"
#include "service/clock.h"

namespace berth::transfer {
namespace {

constexpr std::int64_t kDefaultGraceSeconds = 3600;

struct Findings {
  std::size_t live = 0;
  std::vector<Cow<Consumer>> leaked;
  std::vector<Cow<Consumer>> spared;
};

// A consumer written after `cutoff` may be newer than the caller's list.
Findings find_leaks(const Fleet& fleet, const std::set<Uuid>& live, Timestamp cutoff) {
  Findings findings;
  fleet.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    if (live.contains(uuid)) {
      ++findings.live;
    } else {
      (consumer->updated_at > cutoff ? findings.spared : findings.leaked).push_back(consumer);
    }
  });
  return findings;
}

void write_suspect(JsonWriter& out, const Fleet& fleet, const Consumer& consumer) {
  out.field("uuid", consumer.uuid).field("name", consumer.display_name()).field("project", consumer.project);
  out.field("updated_at", consumer.updated_at).array("allocations", [&] {
    for (const auto& held : consumer.allocations) {
      out.object([&] {
        out.field("provider", fleet.provider(held.provider)->name);
        out.field("resource", held.resource).field("amount", held.amount);
      });
    }
  });
}

Response audit_response(const Fleet& fleet, const Findings& findings, bool deleted) {
  return json_response(200, [&](JsonWriter& out) {
    const auto list = [&](std::string_view key, const std::vector<Cow<Consumer>>& consumers) {
      out.array(key, [&] {
        for (const auto& consumer : consumers) out.object([&] { write_suspect(out, fleet, *consumer); });
      });
    };
    out.field("live", findings.live).field("deleted", deleted ? findings.leaked.size() : 0);
    list("leaked", findings.leaked);
    list("spared", findings.spared);
  });
}

bool resembles_uuid(std::string_view word) {
  constexpr std::size_t kFirstDash = 8;
  return word.find('-') == kFirstDash && std::ranges::count(word, '-') >= 2 &&
         word.find_first_not_of("0123456789abcdefABCDEF") == kFirstDash && word.find('-', kFirstDash + 1) == 13;
}

}  // namespace

Outcome post_audit(Call& call) {
  const Json json = call.json();
  const Field body(json);
  body.allow({"consumers", "grace_seconds", "delete", "force"});
  const auto is_set = [&](std::string_view key) { return body.find(key) && body.at(key).flag(); };
  std::set<Uuid> live;
  for (const Field& item : body.at("consumers").items(Json::kMaxValues)) {
    const Consumer* known = call.fleet().find_consumer(item.text());
    live.insert(known != nullptr ? known->uuid : item.uuid());
  }
  const auto grace = body.find("grace_seconds");
  const Timestamp cutoff = unix_time() - (grace ? grace->integer(0) : kDefaultGraceSeconds);
  if (!is_set("delete")) return audit_response(call.fleet(), find_leaks(call.fleet(), live, cutoff), false);
  return WriteJob([live = std::move(live), cutoff, force = is_set("force")](Transaction& transaction) {
    const Findings findings = find_leaks(transaction.fleet(), live, cutoff);
    if (findings.live == 0 && !findings.leaked.empty() && !force) {
      invalid("consumers: the list is empty or names nothing in the ledger. To delete {} all the same, set force.",
              findings.leaked.size());
    }
    for (const auto& consumer : findings.leaked) transaction.record(DropConsumer{consumer->uuid});
    return audit_response(transaction.fleet(), findings, true);
  });
}

std::vector<Uuid> uuids_in_list(std::string text) {
  std::erase(text, '\0');  // UTF-16, as PowerShell saves it, is then ASCII.
  std::vector<Uuid> uuids;
  std::size_t number = 0;
  for (const auto line : split(text, '\n')) {
    ++number;
    std::string words(line);
    std::ranges::replace_if(words, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '-'; }, ' ');
    const std::size_t before = uuids.size();
    for (const auto& word : split_list(words, " ")) {
      if (const auto uuid = Uuid::parse(word)) {
        uuids.push_back(*uuid);
      } else if (uuids.size() == before && resembles_uuid(word)) {
        // Passing over it would make a live consumer look leaked. After the line's UUID, it is just a name.
        invalid("line {}: {} is not a whole UUID", number, quote(word));
      }
    }
  }
  return uuids;
}

}  // namespace berth::transfer
