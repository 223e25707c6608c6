#include "service/matrix/matrices.h"

#include <cmath>
#include <set>

#include "api/route.h"
#include "api/v1/estimates.h"
#include "api/v1/paging.h"
#include "service/input/field.h"
#include "service/input/names.h"
#include "service/matrix/records.h"

namespace berth::v1 {
namespace {

constexpr double kMaxNeighbourVcpus = 1e6;

// A matrix that was read and sent back must not turn its estimates into measurements.
void forget_estimates(const Field& sources, MeasuredMatrix& matrix) {
  constexpr std::array<std::string_view, 3> kSources{"measured", "learned", "estimated"};
  const std::size_t size = matrix.classes.size();
  std::size_t at = 0;
  for (const auto& row : sources.items(size)) {
    const auto cells = row.items(size);
    if (cells.size() != size) row.reject(fmt::format("needs {} cells.", size));
    for (const auto& cell : cells) {
      if (cell.choice(kSources) != 0) matrix.slowdown[at] = NAN;
      ++at;
    }
  }
}

MeasuredMatrix read_matrix_json(const Field& body) {
  body.allow({"classes", "slowdown", "neighbour_vcpus", "source", "uncertainty", "node_type", "overruled", "serves"});
  MeasuredMatrix matrix;
  std::set<std::string_view> seen;
  for (const auto& name : body.at("classes").items(kMaxMatrixClasses)) {
    if (!seen.insert(name.name()).second) name.reject(quote(name.text()) + " is in the list twice.");
    matrix.classes.push_back(name.symbol());
  }
  const std::size_t size = matrix.classes.size();
  if (size == 0) body.at("classes").reject("needs at least one class.");
  const auto rows = body.at("slowdown").items(kMaxMatrixClasses);
  if (rows.size() != size) body.at("slowdown").reject(fmt::format("has {} rows for {} classes.", rows.size(), size));
  for (const auto& row : rows) {
    const auto cells = row.items(kMaxMatrixClasses);
    if (cells.size() != size) row.reject(fmt::format("has {} cells for {} classes.", cells.size(), size));
    for (const auto& cell : cells) {
      matrix.slowdown.push_back(
          cell.json().is_null() ? NAN : static_cast<float>(cell.number(1 / kMaxSlowdown, kMaxSlowdown)));
    }
  }
  if (const auto sources = body.find("source")) forget_estimates(*sources, matrix);
  if (const auto vcpus = body.find("neighbour_vcpus")) {
    matrix.neighbour_vcpus = static_cast<float>(vcpus->number(1, kMaxNeighbourVcpus));
  }
  return matrix;
}

void write_matrix_head(JsonWriter& out, const SlowdownMatrix& matrix) {
  out.field("node_type", matrix.node_type()).field("classes", matrix.classes());
  if (matrix.neighbour_vcpus() > 0) out.field("neighbour_vcpus", matrix.neighbour_vcpus());
}

void write_matrix_summary(JsonWriter& out, const SlowdownMatrix& matrix) {
  write_matrix_head(out, matrix);
  for (const auto source : {CellSource::kMeasured, CellSource::kLearned, CellSource::kEstimated}) {
    std::size_t count = 0;
    for (std::size_t at = 0; at < matrix.size() * matrix.size(); ++at) {
      count += matrix.cell(at / matrix.size(), at % matrix.size()).source == source ? 1 : 0;
    }
    out.field(describe(source), count);
  }
}

void write_cells(JsonWriter& out, std::string_view name, const SlowdownMatrix& matrix, const auto& value_of) {
  out.array(name, [&] {
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      out.array([&] {
        for (std::size_t column = 0; column < matrix.size(); ++column) out.value(value_of(matrix.cell(row, column)));
      });
    }
  });
}

const SlowdownMatrix& require_matrix(const Fleet& fleet, const std::string& node_type) {
  const auto* found = fleet.matrices().find(Symbol(node_type));
  if (found == nullptr) fail(Fault::kNotFound, "The node type {} has no matrix of its own.", quote(node_type));
  return **found;
}

Outcome list_matrices(Call& call) {
  return paged(call, "matrices", call.fleet().matrices(), text_marker<Symbol>(call), kKeepAll,
               [](JsonWriter& out, const auto& matrix) { write_matrix_summary(out, *matrix); });
}

Outcome get_matrix(Call& call) {
  const Symbol node_type(call.arguments[0]);
  const SlowdownMatrix* serving = call.fleet().matrix_for(node_type);
  const SlowdownMatrix& matrix = serving != nullptr ? *serving : require_matrix(call.fleet(), call.arguments[0]);
  const bool accepts_csv = call.header("accept").value_or("").starts_with("text/csv");
  const auto format = call.parameter("format").value_or(accepts_csv ? "csv" : "json");
  if (format == "csv") return Response{200, {{"content-type", "text/csv; charset=utf-8"}}, write_matrix_csv(matrix)};
  if (format != "json") invalid("format: {} is neither json nor csv.", quote(format));
  return json_response(200, [&](JsonWriter& out) {
    write_matrix_head(out, matrix);
    if (matrix.node_type() != node_type) out.field("serves", node_type);
    write_cells(out, "slowdown", matrix, [](const MatrixCell& cell) { return cell.slowdown; });
    write_cells(out, "source", matrix, [](const MatrixCell& cell) { return describe(cell.source); });
    write_cells(out, "uncertainty", matrix, [](const MatrixCell& cell) { return cell.uncertainty; });
    out.key("overruled").raw(overruled_cells(call.fleet(), matrix.node_type()));
  });
}

Outcome put_matrix(Call& call) {
  check_name(call.arguments[0], "node type");
  MeasuredMatrix measured = call.has_csv() ? read_matrix_csv(call.request.body) : read_matrix_json(Field(call.json()));
  measured.neighbour_vcpus =
      static_cast<float>(call.number("neighbour_vcpus", {measured.neighbour_vcpus, 1, kMaxNeighbourVcpus}));
  const WriteJob job([matrix = Cow(with_estimates(Symbol(call.arguments[0]), measured))](Transaction& transaction) {
    const bool existed = matrix_without_profiles(transaction.fleet(), matrix->node_type()).get() != nullptr;
    transaction.record(PutMatrix{matrix});
    reset_learning(transaction, matrix->node_type());
    return json_response(existed ? 200 : 201, [&](JsonWriter& out) { write_matrix_summary(out, *matrix); });
  });
  return profile_estimates(call.fleet()) ? v1::with_estimates_in_force(call, job) : job;
}

Outcome delete_matrix(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    transaction.record(DropMatrix{require_matrix(transaction.fleet(), call.arguments[0]).node_type()});
    reset_learning(transaction, Symbol(call.arguments[0]));
    return no_content();
  });
}

const RouteRegistration kMatrixRoutes{
    {"GET", "/v1/matrices", list_matrices, kRead, kQuick, "List the slowdown matrices", "limit,marker", "",
     "MatrixList"},
    {"GET", "/v1/matrices/{node_type}", get_matrix, kRead, kSlow, "Show a matrix, with its estimates", "format", "",
     "Matrix or CSV"},
    {"PUT", "/v1/matrices/{node_type}", put_matrix, kAdmin, kBulk, "Replace a matrix", "neighbour_vcpus",
     "Matrix or CSV", "MatrixSummary", 201},
    {"DELETE", "/v1/matrices/{node_type}", delete_matrix, kAdmin, kQuick, "Remove a matrix", "", "", "", 204},
};

}  // namespace
}  // namespace berth::v1
