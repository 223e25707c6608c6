#include "service/kubernetes/objects.h"

#include "base/error.h"
#include "base/text.h"
#include "service/input/names.h"
#include "service/kubernetes/quantity.h"
#include "service/matrix/matrices.h"

namespace berth::kubernetes {
namespace {

constexpr std::int64_t kMebibyte = std::int64_t{1} << 20;
constexpr std::size_t kMaxContainers = 1000;

std::int64_t in_units_of(std::int64_t unit, std::int64_t amount) { return (amount + unit - 1) / unit; }

std::optional<Field> find_in(const std::optional<Field>& object, std::string_view key) {
  return object ? object->find(key) : std::nullopt;
}

std::string scalar_text(const Json& value) { return value.as<std::string>() != nullptr ? value.text() : value.dump(); }

// CPU is in thousandths, and the rest in whole units.
std::optional<std::int64_t> quantity_in(const std::optional<Field>& list, std::string_view resource) {
  const auto field = find_in(list, resource);
  if (!field) return std::nullopt;
  const std::string text = scalar_text(field->json());
  const auto amount = parse_quantity(trim(text), resource == "cpu" ? 3 : 0);
  if (!amount) field->reject(quote(text) + " is not a quantity of 0 or more, such as 2, 500m or 1.5Gi.");
  return amount;
}

// A limit stands in for a request that is missing.
std::optional<std::int64_t> container_request(const Field& container, std::string_view resource) {
  const auto resources = container.find("resources");
  const auto request = quantity_in(find_in(resources, "requests"), resource);
  return request ? request : quantity_in(find_in(resources, "limits"), resource);
}

std::vector<Field> containers_in(const Field& spec, std::string_view key) {
  const auto list = spec.find(key);
  return list ? list->items(kMaxContainers) : std::vector<Field>();
}

bool is_resize_infeasible(const Json& status) {
  return status["resize"].text() == "Infeasible" ||
         std::ranges::any_of(status["conditions"].items(), [](const Json& each) {
           return each["type"].text() == "PodResizePending" && each["reason"].text() == "Infeasible";
         });
}

// During a resize in place, the greater of what it has and what it asks for, unless the kubelet has refused that.
std::int64_t held_by(const Field& container, const std::optional<Field>& status, std::string_view resource) {
  const std::int64_t asked = container_request(container, resource).value_or(0);
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Field& state : status ? containers_in(*status, list) : std::vector<Field>()) {
      if (state.json()["name"].text() != container.json()["name"].text() || !state.find("resources")) continue;
      const std::int64_t held = std::max(quantity_in(state.at("resources").find("requests"), resource).value_or(0),
                                         quantity_in(state.find("allocatedResources"), resource).value_or(0));
      return is_resize_infeasible(status->json()) ? held : std::max(held, asked);
    }
  }
  return asked;
}

// As kube-scheduler counts it. Init containers run one by one, each beside the sidecars that started before it.
std::int64_t pod_request(const Field& spec, const std::optional<Field>& status, std::string_view resource) {
  std::int64_t running = 0;
  std::int64_t peak = 0;
  for (const auto& container : containers_in(spec, "initContainers")) {
    const std::int64_t request = held_by(container, status, resource);
    peak = std::max(peak, running + request);
    if (container.json()["restartPolicy"].text() == "Always") running += request;
  }
  for (const auto& container : containers_in(spec, "containers")) running += held_by(container, status, resource);
  peak = std::max(peak, running);
  if (peak == 0) peak = container_request(spec, resource).value_or(0);
  return quantity_in(find_in(spec.find("resources"), "requests"), resource).value_or(peak) +
         quantity_in(spec.find("overhead"), resource).value_or(0);
}

// One of berth's annotations or labels. The text is empty if there is none.
struct Mark {
  std::string key;
  std::string text;
};

Mark find_mark(const Json& marks, std::string_view name) {
  for (const std::string_view prefix : {"berth/", "berth.io/"}) {
    const std::string key = std::string(prefix).append(name);
    if (!marks[key].is_null()) return {key, std::string(trim(scalar_text(marks[key])))};
  }
  return {};
}

float read_limit(const Mark& mark, double min, double max, std::string& complaint) {
  if (mark.text.empty()) return 0;
  const auto number = parse_number(mark.text);
  if (number && *number >= min && *number <= max) return static_cast<float>(*number);
  complaint = fmt::format("the annotation {}: {} is not a number from {} to {}.", mark.key, quote(mark.text), min, max);
  return 0;
}

void read_marks(const Json& metadata, Pod& pod) {
  const Json& annotations = metadata["annotations"];
  pod.chain = find_mark(annotations, "chain").text;
  pod.limits = {read_limit(find_mark(annotations, "max-slowdown"), 1, kMaxSlowdown, pod.complaint),
                read_limit(find_mark(annotations, "min-qoe"), 0, kMaxQoe, pod.complaint)};
  Mark mark = find_mark(annotations, "class");
  if (mark.text.empty()) mark = find_mark(metadata["labels"], "class");
  if (mark.text.empty()) return;
  try {
    check_name(mark.text, mark.key);
    pod.workload_class = Symbol(mark.text);
  } catch (const Error& error) {
    pod.complaint = error.what();
  }
}

std::vector<Label> read_labels(const Json& object) {
  std::vector<Label> labels;
  for (const auto& [key, value] : object.members()) labels.push_back({Symbol(key), Symbol(value.text())});
  return labels;
}

bool must_not_be_evicted(const Json& metadata) {
  const std::string& role = metadata["labels"]["kubevirt.io"].text();
  const auto is_vm = [](const Json& owner) { return owner["kind"].text() == "VirtualMachineInstance"; };
  return role == "virt-launcher" || role == "hotplug-disk" ||
         std::ranges::any_of(metadata["ownerReferences"].items(), is_vm) ||
         metadata["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"].text() == "false";
}

bool takes_any_pod(const Json& node) {
  const auto repels = [](const Json& taint) { return taint["effect"].text() != "PreferNoSchedule"; };
  const auto is_unready = [](const Json& condition) {
    return condition["type"].text() == "Ready" && condition["status"].text() != "True";
  };
  return !node["spec"]["unschedulable"].is_true() && std::ranges::none_of(node["spec"]["taints"].items(), repels) &&
         std::ranges::none_of(node["status"]["conditions"].items(), is_unready);
}

}  // namespace

Uuid uid_of(const Json& object) { return Uuid::parse(object["metadata"]["uid"].text()).value_or(Uuid()); }

bool has_inventory(const Node& node, const Symbol& resource) {
  return std::ranges::any_of(node.providers, [&](const auto& each) { return each->inventory(resource) != nullptr; });
}

std::string Pod::ledger_name() const {
  std::string whole = name_space + '/' + name;
  if (whole.size() <= kMaxNameLength) return whole;
  return whole.substr(0, kMaxNameLength - Uuid::kTextLength) + uid.text();
}

std::vector<Amount> Pod::amounts_on(const Node& target) const {
  std::vector<Amount> amounts;
  const auto add = [&](const Symbol& resource, std::int64_t amount) {
    if (amount > 0) amounts.push_back({resource, std::min(amount, kMaxAmount)});
  };
  has_inventory(target, kMilliCpu) ? add(kMilliCpu, millicpu) : add(kVcpu, in_units_of(1000, millicpu));
  if (has_inventory(target, kMemoryMb)) add(kMemoryMb, memory_mb);
  std::ranges::sort(amounts, std::less<>(), &Amount::resource);
  return amounts;
}

Workload Pod::workload(std::vector<Amount> amounts) const {
  return {.name = ledger_name(),
          .workload_class = workload_class,
          .resources = std::move(amounts),
          .constraints = {.limits = limits}};
}

Pod read_pod(const Field& object) {
  const Json& metadata = object.json()["metadata"];
  const std::string& phase = object.json()["status"]["phase"].text();
  Pod pod{.uid = uid_of(object.json()),
          .name_space = metadata["namespace"].text().empty() ? "default" : metadata["namespace"].text(),
          .name = metadata["name"].text(),
          .node = object.json()["spec"]["nodeName"].text(),
          .node_selector = read_labels(object.json()["spec"]["nodeSelector"]),
          .belongs_to_node = !metadata["annotations"]["kubernetes.io/config.mirror"].is_null(),
          .must_not_be_evicted = must_not_be_evicted(metadata),
          .is_ending = !metadata["deletionTimestamp"].is_null(),
          .has_ended = phase == "Succeeded" || phase == "Failed"};
  if (const auto spec = object.find("spec")) {
    pod.millicpu = pod_request(*spec, object.find("status"), "cpu");
    pod.memory_mb = in_units_of(kMebibyte, pod_request(*spec, object.find("status"), "memory"));
  }
  for (const auto& owner : metadata["ownerReferences"].items()) {
    if (!owner["controller"].is_true()) continue;
    pod.controller = owner["uid"].text();
    if (owner["kind"].text() == "DaemonSet" || owner["kind"].text() == "Node") pod.belongs_to_node = true;
  }
  if (const auto id = Uuid::parse(metadata["annotations"]["kubernetes.io/config.mirror"].text()))
    pod.static_id = id->text();
  read_marks(metadata, pod);
  return pod;
}

ClusterNode read_cluster_node(const Field& object) {
  const Json& labels = object.json()["metadata"]["labels"];
  const std::string type = find_mark(labels, "type").text;
  ClusterNode node{.uid = uid_of(object.json()),
                   .name = object.at("metadata").at("name").name(),
                   .type = Symbol(type.empty() ? labels["node.kubernetes.io/instance-type"].text() : type),
                   .zone = Symbol(labels["topology.kubernetes.io/zone"].text()),
                   .labels = read_labels(labels),
                   .is_open = takes_any_pod(object.json())};
  const auto allocatable = find_in(object.find("status"), "allocatable");
  const auto add = [&](const Symbol& resource, std::string_view key, std::int64_t unit) {
    const std::int64_t amount = quantity_in(allocatable, key).value_or(0) / unit;
    if (amount > 0) node.allocatable.push_back({resource, std::min(amount, kMaxAmount)});
  };
  add(kMilliCpu, "cpu", 1);
  add(kMemoryMb, "memory", kMebibyte);
  add(kPodSlots, "pods", 1);
  return node;
}

}  // namespace berth::kubernetes
