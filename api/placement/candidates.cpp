#include <map>
#include <set>
#include <unordered_set>

#include "api/placement/filters.h"
#include "api/placement/handlers.h"
#include "http/allowance.h"

namespace berth::placement {
namespace {

using Picks = std::span<const TreeSolver::Pick>;

// Candidates differ only in their UUIDs and in which needs share a provider. So each pattern of sharing is rendered
// once, and a candidate is a copy of that text with its own UUIDs written over the blanks.
class CandidateWriter {
 public:
  CandidateWriter(const Candidates& candidates, int version) : needs_(candidates.needs), version_(version) {}

  void write(JsonWriter& out, Picks picks) {
    pattern_.clear();
    for (const auto& pick : picks) {
      pattern_.push_back(std::ranges::find(picks, pick.provider, &TreeSolver::Pick::provider) - picks.begin());
    }
    if (form_ == nullptr || form_->first != pattern_) {
      if (forms_.size() > kMaxForms) forms_.clear();
      const auto [found, is_new] = forms_.try_emplace(pattern_);
      if (is_new) found->second = make_form();
      form_ = &*found;
    }
    Form& form = form_->second;
    for (auto& [owner, shown, offsets] : form.blanks) {
      if (std::exchange(shown, picks[owner].provider) == picks[owner].provider) continue;
      uuid_.clear();
      shown->uuid.append_to(uuid_);
      for (const std::size_t offset : offsets) std::ranges::copy(uuid_, &form.text[offset]);
    }
    out.raw(form.text);
  }

 private:
  static constexpr std::size_t kMaxForms = 4096;
  // For each need, the first need that has the same provider.
  using SharingPattern = std::vector<std::size_t>;
  struct Blank {
    std::size_t owner = 0;
    const Provider* shown = nullptr;
    std::vector<std::size_t> offsets;
  };
  struct Form {
    std::string text;
    std::vector<Blank> blanks;
  };

  // No name in a request can hold a '?'.
  static std::string blank_for(std::size_t owner) { return fmt::format("{:?>{}}", owner, Uuid::kTextLength); }

  void write_share(JsonWriter& out, std::size_t owner) const {
    std::map<Symbol, std::int64_t> amounts;
    for (std::size_t need = 0; need < needs_.size(); ++need) {
      if (pattern_[need] != owner) continue;
      for (const auto& [resource, amount] : needs_[need].amounts) amounts[resource] += amount;
    }
    if (amounts.empty()) return;
    if (version_ >= 12) out.key(blank_for(owner));
    out.object([&] {
      if (version_ < 12) out.object("resource_provider", [&] { out.field("uuid", blank_for(owner)); });
      out.object("resources", [&] {
        for (const auto& [resource, amount] : amounts) out.field(resource, amount);
      });
    });
  }

  [[nodiscard]] Form make_form() const {
    const std::set<std::size_t> owners(pattern_.begin(), pattern_.end());
    std::map<std::string_view, std::set<std::size_t>> mappings;
    for (std::size_t need = 0; need < needs_.size(); ++need)
      mappings[needs_[need].group->suffix].insert(pattern_[need]);
    Form form{json_object([&](JsonWriter& out) {
      const auto shares = [&] {
        for (const std::size_t owner : owners) write_share(out, owner);
      };
      version_ >= 12 ? out.object("allocations", shares) : out.array("allocations", shares);
      if (version_ < 34) return;
      out.object("mappings", [&] {
        for (const auto& [suffix, mapped] : mappings) out.field(suffix, mapped | std::views::transform(blank_for));
      });
    })};
    for (const std::size_t owner : owners) {
      const std::string text = blank_for(owner) + '"';
      Blank& blank = form.blanks.emplace_back(Blank{owner});
      for (auto at = form.text.find(text); at != std::string::npos; at = form.text.find(text, at + 1))
        blank.offsets.push_back(at);
    }
    return form;
  }

  std::span<const TreeSolver::Need> needs_;
  int version_;
  SharingPattern pattern_;
  std::map<SharingPattern, Form> forms_;
  std::pair<const SharingPattern, Form>* form_ = nullptr;
  std::string uuid_;
};

// `request` limits the classes shown, for versions before 1.27.
void write_summary(JsonWriter& out, const Provider& provider, const Node& tree, int version,
                   const TreeRequest& request) {
  const auto is_shown = [&](const Symbol& resource) {
    const auto asks = [&](const RequestGroup& group) {
      return std::ranges::count(group.resources, resource, &Amount::resource) > 0;
    };
    return version >= 27 || std::ranges::any_of(request.groups, asks);
  };
  out.object(provider.uuid, [&] {
    out.object("resources", [&] {
      for (const auto& inventory : provider.inventories) {
        if (!is_shown(inventory.resource)) continue;
        out.object(inventory.resource,
                   [&] { out.field("capacity", inventory.capacity()).field("used", inventory.used); });
      }
    });
    if (version >= 17) out.field("traits", provider.traits);
    if (version < 29) return;
    provider.parent ? out.field("parent_provider_uuid", *provider.parent) : out.key("parent_provider_uuid").null();
    out.field("root_provider_uuid", tree.root().uuid);
  });
}

const std::string& tree_summary(const Node& tree) {
  return tree.summary.get([&] {
    JsonWriter out;
    for (const auto& provider : tree.providers) write_summary(out, *provider, tree, kLatestVersion, {});
    return std::move(out).take();
  });
}

// Every tree that gives anything, once.
std::vector<const std::string*> tree_summaries(const Fleet& fleet, const Candidates& candidates) {
  std::vector<const std::string*> summaries;
  std::vector<bool> seen(fleet.pages().size() * kPageRows);
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    for (std::size_t need = 0; need < candidates.needs.size(); ++need) {
      const Node& tree = *candidates[at][need].tree;
      if (seen[tree.id] || candidates.needs[need].amounts.empty()) continue;
      seen[tree.id] = true;
      summaries.push_back(&tree_summary(tree));
    }
  }
  return summaries;
}

// A little more than it will be. Long names make it large even where the candidates are few.
std::size_t reply_bytes(const Candidates& candidates, std::span<const std::string* const> summaries) {
  constexpr std::size_t kAroundCandidate = 40;
  constexpr std::size_t kAroundNeed = 104;
  constexpr std::size_t kAroundAmount = 14;
  constexpr std::size_t kMaxReplyBytes = std::size_t{256} << 20;
  std::size_t each = kAroundCandidate;
  for (const auto& need : candidates.needs) {
    each += kAroundNeed + need.group->suffix.size();
    for (const auto& [resource, amount] : need.amounts) each += kAroundAmount + resource.text().size();
  }
  std::size_t bytes = each * candidates.size();
  for (const auto* summary : summaries) bytes += summary->size() + 1;
  if (bytes <= kMaxReplyBytes) return bytes;
  throw Error(Fault::kInvalid,
              fmt::format("The {} candidates take more than {} MiB, which is past the work limit. Set a limit.",
                          candidates.size(), kMaxReplyBytes >> 20),
              "berth.work_limit");
}

}  // namespace

Outcome list_candidates(Call& call) {
  check_query(call, shapes().candidate_query);
  const CandidateQuery query = read_candidate_query(call);
  const Fleet& fleet = call.fleet();
  check_traits_exist(fleet, query.root_traits);
  for (const auto& group : query.request.groups) {
    check_classes_exist(fleet, group.resources);
    check_traits_exist(fleet, group.traits);
  }
  const Candidates candidates = find_candidates(fleet, query, call.config->placement);
  const auto summaries = call.version >= 29 ? tree_summaries(fleet, candidates) : std::vector<const std::string*>();
  const std::size_t bytes = reply_bytes(candidates, summaries);
  static http::Allowance being_written;
  http::Allowance::Share share(being_written);
  if (!share.grow_to(bytes)) fail(Fault::kUnavailable, "Too many large replies are under way; try again shortly.");
  return fresh(call, 0, [&](JsonWriter& out) {
    out.reserve(bytes);
    out.array("allocation_requests", [&] {
      CandidateWriter writer(candidates, call.version);
      for (std::size_t at = 0; at < candidates.size(); ++at) writer.write(out, candidates[at]);
    });
    out.object("provider_summaries", [&] {
      for (const auto* summary : summaries) out.raw(*summary);
      if (call.version >= 29) return;
      std::unordered_set<const Provider*> shown;
      for (const auto& [provider, tree] : candidates.picks) {
        if (shown.insert(provider).second) write_summary(out, *provider, *tree, call.version, query.request);
      }
    });
  });
}

}  // namespace berth::placement
