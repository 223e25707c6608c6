#include "service/ts_dtw/slowdown_kind.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "models/ml/model_file.h"
#include "models/ts_dtw/pair_training.h"
#include "service/matrix/matrices.h"
#include "service/ts_dtw/counter_table.h"

namespace berth {

const char* const kSlowdownKind = "slowdown";

namespace {

// A row's prediction looks back this far, so that a long file takes linear time.
constexpr std::size_t kMostProfileRows = 3600;

struct PairData {
  SoloProfiles profiles;
  std::vector<MeasuredPair> pairs;
};

// A table of counters by class starts as a matrix does, but its columns are not its rows' classes.
bool is_matrix(const CounterTable& table) {
  return std::ranges::any_of(table.classes,
                             [&](const auto& name) { return table.counters.find(lower(name)).has_value(); }) &&
         std::set(table.classes.begin(), table.classes.end()).size() * 2 > table.classes.size();
}

void add_pairs(const MeasuredMatrix& matrix, PairData& data) {
  const std::size_t size = matrix.classes.size();
  for (std::size_t at = 0; at < matrix.slowdown.size(); ++at) {
    if (std::isnan(matrix.slowdown[at])) continue;
    data.pairs.push_back({std::string(matrix.classes[at / size].text()), std::string(matrix.classes[at % size].text()),
                          matrix.slowdown[at]});
  }
}

void add_profiles(const CounterTable& table, const std::string& path, PairData& data) {
  std::map<std::string, std::vector<std::size_t>> rows;
  const std::string stem = std::filesystem::path(path).stem().string();
  for (std::size_t row = 0; row < table.lines.size(); ++row)
    rows[table.classes.empty() ? stem : table.classes[row]].push_back(row);
  for (const auto& [name, own] : rows) {
    for (const auto& [counter, curve] : sketch_of(table.series_of(own))) {
      if (!data.profiles[name].emplace(counter, curve).second)
        invalid("the class {} has {} in an earlier file too", quote(name), quote(counter));
    }
  }
}

// The profile's own spelling of a class, since file systems and spreadsheets change letter case.
const std::string* profiled_name(const SoloProfiles& profiles, const std::string& name) {
  auto found = profiles.find(name);
  if (found == profiles.end())
    found = std::ranges::find_if(profiles, [&](const auto& entry) { return equal_ignoring_case(entry.first, name); });
  return found == profiles.end() ? nullptr : &found->first;
}

// Keeps the pairs whose classes both have a profile, and gives those profiles the matrix's spelling.
void join_pairs_to_profiles(PairData& data, const Training& training) {
  std::set<std::string> measured;
  for (const auto& pair : data.pairs) measured.insert({pair.sufferer, pair.neighbour});
  for (const auto& name : measured) {
    const std::string* spelling = profiled_name(data.profiles, name);
    if (spelling != nullptr && !measured.contains(*spelling)) {
      auto entry = data.profiles.extract(*spelling);
      entry.key() = name;
      data.profiles.insert(std::move(entry));
    }
    if (!data.profiles.contains(name))
      training.progress(fmt::format("{} has no solo profile, so its pairs are left out", quote(name)));
  }
  std::erase_if(data.pairs, [&](const MeasuredPair& pair) {
    return !data.profiles.contains(pair.sufferer) || !data.profiles.contains(pair.neighbour);
  });
  std::ranges::stable_sort(data.pairs, {}, [](const auto& pair) { return std::tie(pair.sufferer, pair.neighbour); });
}

PairData read_pair_data(const Training& training) {
  PairData data;
  for (const DataFile& file : training.data) {
    naming_file(file, [&] {
      const CounterTable table = read_counter_table(file.text, training.time, training.ignore);
      if (table.counters.metrics.empty()) return training.progress(file.name + " has no counters, and is not used");
      is_matrix(table) ? add_pairs(read_matrix_csv(file.text), data) : add_profiles(table, file.name, data);
    });
  }
  if (data.pairs.empty()) invalid("none of the files is a matrix: 'workload', then the same classes as in its rows");
  if (data.profiles.size() > kMaxProfiles) invalid("a model takes at most {} solo profiles", kMaxProfiles);
  join_pairs_to_profiles(data, training);
  return data;
}

std::string train_slowdown(const Training& training) {
  const std::string method = lower(training.method);
  if (!method.empty() && method != "dtw" && method != "means")
    invalid("--model: {} is neither dtw nor means", quote(training.method));
  if (!training.target.empty()) invalid("--target: a slowdown model learns the matrix's cells, and takes none");
  const PairData data = read_pair_data(training);
  const TrainedPairModel means = train_pair_model(data.profiles, data.pairs, false);
  const TrainedPairModel warped = train_pair_model(data.profiles, data.pairs, true);
  const bool with_dtw = method.empty() ? warped.error < means.error : method == "dtw";
  training.progress(fmt::format("{} pairs, {} profiles, {} counters", data.pairs.size(), data.profiles.size(),
                                means.model.scale.counters().size()));
  training.progress(
      fmt::format("mean error on classes left out: {:.4f} with DTW distances, {:.4f} without, {:.4f} for the average",
                  warped.error, means.error, means.error_of_average));
  training.progress(fmt::format("keeping the model {} DTW distances", with_dtw ? "with" : "without"));
  return (with_dtw ? warped : means).model.json();
}

std::vector<std::string> predict_rows(const PairModel& model, const CounterTable& table) {
  const bool has_own_counters = std::ranges::any_of(
      model.scale.counters(), [&](const std::string& counter) { return table.counters.find(counter).has_value(); });
  if (!has_own_counters && table.classes.empty())
    invalid("it needs a column 'workload', or some of the model's counters: {}", quote(join(model.scale.counters())));
  std::map<std::string, ScaledSketch> known;
  for (const auto& [name, sketch] : model.profiles) known[name] = model.scale.apply(sketch);
  const auto profile = [&](const std::string& name, std::size_t row) -> const ScaledSketch& {
    const std::string* spelling = profiled_name(model.profiles, name);
    if (spelling == nullptr) invalid("line {}: the model has no profile of {}", table.lines[row], quote(name));
    return known.at(*spelling);
  };
  std::map<std::string, std::vector<std::size_t>> rows_so_far;
  std::vector<std::string> predictions;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    const std::string name = table.classes.empty() ? "" : table.classes[row];
    auto& rows = rows_so_far[name];
    if (rows.size() == kMostProfileRows) rows.erase(rows.begin());
    rows.push_back(row);
    const ScaledSketch own =
        has_own_counters ? model.scale.apply(sketch_of(table.series_of(rows))) : profile(name, row);
    double slowdown = 0;
    if (table.neighbours.empty()) {
      for (const auto& entry : known) slowdown += model.slowdown(own, entry.second) / known.size();
    } else {
      slowdown = model.slowdown(own, profile(table.neighbours[row], row));
    }
    predictions.push_back(fmt::format("{:.4f}", slowdown));
  }
  return predictions;
}

std::vector<std::string> predict_slowdown(const Json& json, const DataFile& data) {
  const PairModel model(json);
  return naming_file(data, [&] { return predict_rows(model, read_counter_table(data.text)); });
}

void check_slowdown(const Json& json) { [[maybe_unused]] const PairModel model(json); }

const ModelKindRegistration kSlowdownRegistration{kSlowdownKind, {train_slowdown, check_slowdown, predict_slowdown}};

}  // namespace
}  // namespace berth
