#include "api/route.h"
#include "api/v1/paging.h"
#include "api/v1/workload_json.h"
#include "service/input/field.h"
#include "service/input/names.h"
#include "service/matrix/matrices.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxCurvePoints = 256;

Levels read_levels(const Field& field) {
  field.allow({"cpu", "memory", "disk", "cache", "network"});
  Levels levels{};
  for (std::size_t at = 0; at < levels.size(); ++at) {
    if (const auto level = field.find(kPressureNames[at])) levels[at] = static_cast<Level>(level->choice(kLevelNames));
  }
  return levels;
}

std::vector<QoePoint> read_curve(const Field& field) {
  std::vector<QoePoint> curve;
  for (const auto& item : field.items(kMaxCurvePoints)) {
    const auto pair = item.items(2);
    if (pair.size() != 2) item.reject("must be [slowdown, QoE].");
    const QoePoint point{static_cast<float>(pair[0].number(1 / kMaxSlowdown, kMaxSlowdown)),
                         static_cast<float>(pair[1].number(0, kMaxQoe))};
    if (!curve.empty() && point.slowdown <= curve.back().slowdown)
      item.reject("slowdowns must rise from point to point.");
    curve.push_back(point);
  }
  if (curve.empty()) field.reject("needs at least one point.");
  return curve;
}

void read_qoe(const Field& qoe, WorkloadClass& declared) {
  qoe.allow({"curve", "min", "max", "better"});
  if (const auto curve = qoe.find("curve")) declared.qoe_curve = read_curve(*curve);
  const auto better = qoe.find("better");
  const bool lower =
      better ? better->choice(std::array<std::string_view, 2>{"higher", "lower"}) == 1 : qoe.find("max").has_value();
  if (const auto wrong = qoe.find(lower ? "min" : "max")) {
    wrong->reject(lower ? "where lower is better, the objective is max."
                        : "where higher is better, the objective is min.");
  }
  declared.lower_qoe_is_better = lower;
  if (const auto bound = qoe.find(lower ? "max" : "min"))
    declared.min_qoe = static_cast<float>(bound->number(0, kMaxQoe));
}

WorkloadClass read_class(const Field& body, const std::string& name) {
  body.allow({"name", "levels", "qoe"});
  if (const auto given = body.find("name"); given && given->name() != name)
    given->reject("differs from the name in the path.");
  WorkloadClass declared{Symbol(name)};
  if (const auto levels = body.find("levels")) declared.levels = read_levels(*levels);
  if (const auto qoe = body.find("qoe")) {
    read_qoe(*qoe, declared);
  }
  return declared;
}

void write_class(JsonWriter& out, const WorkloadClass& declared) {
  out.field("name", declared.name);
  if (declared.levels) write_levels(out.key("levels"), *declared.levels);
  if (declared.qoe_curve.empty() && declared.min_qoe == 0 && !declared.lower_qoe_is_better) return;
  out.object("qoe", [&] {
    if (declared.lower_qoe_is_better) out.field("better", "lower");
    if (declared.min_qoe > 0) out.field(declared.lower_qoe_is_better ? "max" : "min", declared.min_qoe);
    if (declared.qoe_curve.empty()) return;
    out.array("curve", [&] {
      for (const auto& [slowdown, qoe] : declared.qoe_curve) out.value(std::array{slowdown, qoe});
    });
  });
}

const WorkloadClass& require_class(const Fleet& fleet, const std::string& name) {
  const WorkloadClass* declared = fleet.declared_class(Symbol(name));
  if (declared == nullptr) fail(Fault::kNotFound, "The class {} has no entry.", quote(name));
  return *declared;
}

Outcome list_classes(Call& call) {
  return paged(call, "classes", call.fleet().classes(), text_marker<Symbol>(call), kKeepAll,
               [](JsonWriter& out, const auto& declared) { write_class(out, *declared); });
}

Outcome get_class(Call& call) {
  return json_response(200, [&](JsonWriter& out) { write_class(out, require_class(call.fleet(), call.arguments[0])); });
}

Outcome put_class(Call& call) {
  check_name(call.arguments[0], "name");
  return WriteJob([declared = Cow(read_class(Field(call.json()), call.arguments[0]))](Transaction& transaction) {
    const bool existed = transaction.fleet().declared_class(declared->name) != nullptr;
    transaction.record(PutClass{declared});
    return json_response(existed ? 200 : 201, [&](JsonWriter& out) { write_class(out, *declared); });
  });
}

Outcome delete_class(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    transaction.record(DropClass{require_class(transaction.fleet(), call.arguments[0]).name});
    return no_content();
  });
}

const RouteRegistration kClassRoutes{
    {"GET", "/v1/classes", list_classes, kRead, kSlow, "List the declared classes", "limit,marker", "", "ClassList"},
    {"GET", "/v1/classes/{name}", get_class, kRead, kQuick, "Show a class", "", "", "Class"},
    {"PUT", "/v1/classes/{name}", put_class, kAdmin, kQuick, "Declare a class's levels and QoE", "", "Class", "Class",
     201},
    {"DELETE", "/v1/classes/{name}", delete_class, kAdmin, kQuick, "Remove a class's entry", "", "", "", 204},
};

}  // namespace
}  // namespace berth::v1
