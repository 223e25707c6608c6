#include "service/ts_dtw/estimator.h"

#include <set>

#include "service/matrix/records.h"
#include "service/ts_dtw/documents.h"
#include "service/ts_dtw/slowdown_kind.h"

namespace berth {
namespace {

Cow<ProfileEstimates> estimate_pairs(const PairModel& model, const Fleet::Documents& profiles) {
  ProfileEstimates estimates{.uncertainty = static_cast<float>(model.uncertainty)};
  std::vector<ScaledSketch> sketches;
  const auto add = [&](const std::string& name, const Sketch& sketch) {
    ScaledSketch scaled = model.scale.apply(sketch);
    if (!has_counters(scaled) || std::ranges::count(estimates.classes, Symbol(name)) > 0) return;
    estimates.classes.emplace_back(name);
    sketches.push_back(std::move(scaled));
  };
  profiles.for_each(
      [&](const std::string& name, const Cow<std::string>& text) { add(name, read_sketch(Json::parse(*text))); });
  estimates.uploaded = sketches.size();
  if (sketches.empty()) return {};
  for (const auto& [name, sketch] : model.profiles) add(name, sketch);
  for (const auto& sufferer : sketches) {
    for (const auto& neighbour : sketches)
      estimates.slowdown.push_back(static_cast<float>(model.slowdown(sufferer, neighbour)));
  }
  return Cow(std::move(estimates));
}

// A type with observations is learning's to put in force.
bool is_learning(const Fleet& fleet, const Symbol& node_type) { return observation_batches(fleet, node_type) > 0; }

// The types whose matrix in force is not what `estimates` make of their upload.
std::map<Symbol, ProfileCells::Filled> outdated_types(const Fleet& fleet, const Cow<ProfileEstimates>& estimates) {
  const auto* cells = fleet.overlays().find<ProfileCells>();
  const bool same_estimates = profile_estimates(fleet).get() == estimates.get();
  if (same_estimates && !estimates) return {};
  std::set<Symbol> types{kDefaultNodeType};
  fleet.matrices().for_each([&](const Symbol& type, const auto& /*matrix*/) { types.insert(type); });
  std::map<Symbol, ProfileCells::Filled> outdated;
  for (const Symbol& type : types) {
    const auto* own = fleet.matrices().find(type);
    const bool is_done = same_estimates && own != nullptr && cells->types.contains(type) &&
                         cells->types.at(type).in_force.get() == own->get();
    if (is_done || is_learning(fleet, type)) continue;
    const auto upload = matrix_without_profiles(fleet, type);
    outdated[type] = {upload, with_profiles(type, upload, estimates)};
  }
  return outdated;
}

}  // namespace

std::shared_ptr<const PairModel> ProfileEstimator::model(const Fleet& fleet) {
  return models_.get(fleet, kSlowdownKind);
}

void ProfileEstimator::renew_estimates(const Fleet& fleet) {
  auto latest = model(fleet);
  const Fleet::Documents& profiles = fleet.documents(kProfileDocuments);
  if (latest == model_ && are_same_documents(profiles, profiles_)) return;
  estimates_ = latest ? estimate_pairs(*latest, profiles) : Cow<ProfileEstimates>();
  model_ = std::move(latest);
  profiles_ = profiles;
}

void ProfileEstimator::refresh() {
  const std::scoped_lock lock(mutex_);
  const Snapshot snapshot = writer_->snapshot();
  renew_estimates(*snapshot);
  const auto outdated = outdated_types(*snapshot, estimates_);
  if (outdated.empty() && profile_estimates(*snapshot).get() == estimates_.get()) return;
  writer_->run_derivation([&](Transaction& transaction) {
    const Fleet& fleet = transaction.fleet();
    const auto* before = fleet.overlays().find<ProfileCells>();
    ProfileCells cells = before != nullptr ? *before : ProfileCells();
    cells.estimates = estimates_;
    std::erase_if(cells.types, [&](const auto& entry) {
      const auto* own = fleet.matrices().find(entry.first);
      return own == nullptr || own->get() != entry.second.in_force.get();
    });
    for (const auto& [type, filled] : outdated) {
      // What was uploaded or learnt meanwhile stands; the next refresh starts from it.
      if (is_learning(fleet, type) || matrix_without_profiles(fleet, type).get() != filled.upload.get()) continue;
      if (filled.in_force) {
        transaction.derive(PutMatrix{filled.in_force});
        cells.types[type] = filled;
      } else if (cells.types.erase(type) > 0) {
        transaction.derive(DropMatrix{type});
      }
    }
    transaction.overlay(std::move(cells));
  });
}

}  // namespace berth
