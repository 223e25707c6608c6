#include "api/v1/listing.h"

#include "api/v1/paging.h"
#include "service/ledger/lookup.h"
#include "service/slowdown/survey.h"

namespace berth {
namespace {

class NodeTest {
 public:
  explicit NodeTest(const Call& call) : zone_(call.parameter("zone")) {
    for (const auto& [name, value] : call.query) {
      const std::size_t mark = value.find('=');
      if (name != "label") continue;
      labels_.push_back(
          {Symbol(value.substr(0, mark)), Symbol(mark != std::string::npos ? value.substr(mark + 1) : "")});
    }
  }

  [[nodiscard]] bool passes_all() const { return !zone_ && labels_.empty(); }
  bool operator()(const Provider& root) const {
    return (!zone_ || root.zone.text() == *zone_) && std::ranges::all_of(labels_, [&](const Label& wanted) {
             return wanted.value.empty() ? !root.label(wanted.key).empty() : root.label(wanted.key) == wanted.value;
           });
  }

 private:
  std::optional<std::string_view> zone_;
  std::vector<Label> labels_;  // With no value, any will do.
};

// Entries by a figure or a text, and then by name. What is not known comes last either way.
template <typename Item>
class SortedList {
 public:
  SortedList(const Call& call, const std::vector<std::string>& keys) : call_(&call), key_(*call.parameter("sort")) {
    descends_ = key_.starts_with('-');
    key_.remove_prefix(descends_ ? 1 : 0);
    if (std::ranges::count(keys, key_) == 0) invalid("sort: {} is none of {}.", quote(key_), join(keys));
  }

  [[nodiscard]] std::string_view key() const { return key_; }
  void add(const Item& item, std::string_view name, double figure, std::string_view text) {
    entries_.push_back({&item, name, figure, text});
  }

  Response page(std::string_view list, const std::function<void(JsonWriter&, const Item&)>& write) {
    const Slice page = slice_of(*call_, entries_.size());
    std::ranges::partial_sort(entries_, entries_.begin() + page.end, std::bind_front(&SortedList::precedes, this));
    return json_response(
        200, [&](JsonWriter& out) { page.write(out, list, [&](std::size_t at) { write(out, *entries_[at].item); }); });
  }

 private:
  struct Entry {
    const Item* item;
    std::string_view name;
    double figure;
    std::string_view text;
  };

  [[nodiscard]] bool precedes(const Entry& a, const Entry& b) const {
    if (std::isnan(a.figure) != std::isnan(b.figure)) return std::isnan(b.figure);
    const auto order = std::isnan(a.figure) ? std::partial_ordering::equivalent
                                            : std::pair(a.figure, a.text) <=> std::pair(b.figure, b.text);
    if (std::is_neq(order)) return std::is_lt(order) != descends_;
    return a.name != b.name ? a.name < b.name : std::less()(a.item, b.item);
  }

  const Call* call_;
  std::string_view key_;
  bool descends_ = false;
  std::vector<Entry> entries_;
};

double figure_of(const Node& node, std::string_view key, SlowdownModel& model) {
  if (key == "workloads") return static_cast<double>(node.workload_count());
  if (key == "use") return fullest_share(node);
  if (key == "demand") return load_share(node);
  if (key == "memory") return supply_share(node, kMemorySupply);
  return key == "slowdown" ? known_slowdowns(model, node).worst : 0;
}

double figure_of(const Fleet& fleet, const Consumer& consumer, const Residence& home, std::string_view key,
                 SlowdownModel& model) {
  if (key == "vcpus") return static_cast<double>(home.vcpus);
  if (key != "demand" && key != "slowdown") return 0;
  const Occupant occupant = occupant_of(fleet, consumer, home);
  if (key == "demand") return occupant.tenant != nullptr ? occupant.tenant->busy_cores : NAN;
  const Slowdown slowdown = model.of_resident(fleet.node(home.node), occupant);
  return slowdown.source != SlowdownSource::kUnknown ? slowdown.value : NAN;
}

// Node by node, so that what a node's residents share is worked out once.
Response sorted_workloads(Call& call, const std::function<bool(const Consumer&)>& keeps,
                          const std::function<void(JsonWriter&, const Consumer&)>& write) {
  const Fleet& fleet = call.fleet();
  SortedList<Consumer> list(call, {"name", "node", "class", "project", "vcpus", "demand", "slowdown"});
  SlowdownModel model(fleet, call.config->chain().indexes);
  const auto add_residents = [&](const Node& node) {
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      if (!keeps(*consumer)) return;
      const Residence home = fleet.residences(*consumer).front();
      if (home.node != node.id && !call.parameter("node")) return;
      std::string_view text = list.key() == "name" ? std::string_view(consumer->name) : "";
      if (list.key() == "node") text = node.root().name;
      if (list.key() == "class") text = consumer->workload_class.text();
      if (list.key() == "project") text = consumer->project.text();
      list.add(*consumer, consumer->name, figure_of(fleet, *consumer, home, list.key(), model), text);
    });
  };
  const auto node = call.parameter("node");
  node ? add_residents(require_node(fleet, *node)) : fleet.for_each_node(add_residents);
  return list.page("workloads", write);
}

}  // namespace

bool has_part(std::string_view name, std::string_view lower_case_part) {
  return lower_case_part.empty() || lower(name).find(lower_case_part) != std::string::npos;
}

Response listed_nodes(Call& call, const std::function<void(JsonWriter&, const Node&)>& write) {
  const Fleet& fleet = call.fleet();
  const auto keeps = [passes = NodeTest(call), part = lower(call.parameter("name").value_or(""))](
                         const Provider& each) { return !each.parent && passes(each) && has_part(each.name, part); };
  if (call.parameter("sort")) {
    SortedList<Node> list(call, {"name", "zone", "workloads", "use", "demand", "memory", "slowdown"});
    SlowdownModel model(fleet, call.config->chain().indexes);
    fleet.for_each_node([&](const Node& node) {
      const Provider& root = node.root();
      const std::string_view name = list.key() == "name" ? std::string_view(root.name) : "";
      if (keeps(root))
        list.add(node, root.name, figure_of(node, list.key(), model), list.key() == "zone" ? root.zone.text() : name);
    });
    return list.page("nodes", write);
  }
  auto marker = text_marker<std::string>(call);
  if (const Node* marked = marker ? fleet.find_node(*marker) : nullptr) marker = marked->root().name;
  return paged(
      call, "nodes", fleet.provider_names(), marker, [&](const Uuid& uuid) { return keeps(*fleet.provider(uuid)); },
      [&](JsonWriter& out, const Uuid& uuid) { write(out, *fleet.tree_of(uuid)); });
}

std::function<bool(const Consumer&)> workload_test(Call& call) {
  return [&fleet = call.fleet(), passes = NodeTest(call), part = lower(call.parameter("name").value_or("")),
          kind = call.parameter("class"), project = call.parameter("project"),
          group = call.parameter("group")](const Consumer& each) {
    return (!kind || each.workload_class.text() == *kind) && (!project || each.project.text() == *project) &&
           (!group || (each.constraints().group && each.constraints().group->name == *group)) &&
           (part.empty() || has_part(each.name, part) || each.uuid.text().starts_with(part)) &&
           (passes.passes_all() || passes(fleet.node(fleet.residences(each).front().node).root()));
  };
}

Response listed_workloads(Call& call, const std::function<void(JsonWriter&, const Consumer&)>& write) {
  const Fleet& fleet = call.fleet();
  const auto keeps = workload_test(call);
  if (call.parameter("sort")) return sorted_workloads(call, keeps, write);
  std::optional<Uuid> marker;
  if (const auto text = call.parameter("marker"); text && !text->empty()) {
    const Consumer* marked = fleet.find_consumer(*text);
    marker = marked != nullptr ? marked->uuid : Uuid::parse(*text);
    if (!marker) invalid("marker: {} is not the `next` of a page.", quote(*text));
  }
  const auto node = call.parameter("node");
  return paged(
      call, "workloads", node ? require_node(fleet, *node).consumers : fleet.consumers(), marker,
      [&](const auto& consumer) { return keeps(*consumer); },
      [&](JsonWriter& out, const auto& consumer) { write(out, *consumer); });
}

}  // namespace berth
