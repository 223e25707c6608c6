#include "connectors/prometheus/window_reader.h"

#include <cmath>

#include "base/log.h"
#include "base/text.h"
#include "connectors/prometheus/subject_finder.h"
#include "core/metric_names.h"

namespace berth::prom {
namespace {

// Each window rewrites every profile, so they are long. A point takes 48 bytes.
constexpr std::size_t kPointsInWindow = 6'000'000;
constexpr std::size_t kSamplesAtOnce = 200'000;
constexpr std::size_t kLongestWindowHours = 48;
constexpr std::size_t kUnmatchedNamed = 3;

using LentLabels = std::map<std::pair<std::string, std::string>, SeriesLabels>;

std::string label_value(const SeriesLabels& labels, std::string_view label) {
  const auto found = labels.find(label);
  return found == labels.end() ? "" : found->second;
}

LentLabels::key_type lending_key(const SeriesLabels& labels) {
  return {label_value(labels, "instance"), label_value(labels, "domain")};
}

LentLabels read_lent_labels(RangeClient& client, const PrometheusExporter& exporter, const TimeRange& range) {
  LentLabels lent;
  client.query(exporter.name + "_names", exporter.names_query, range, [&](std::vector<RangeSeries>& matrix) {
    for (RangeSeries& info : matrix) lent[lending_key(info.labels)].merge(info.labels);
  });
  return lent;
}

void borrow_labels(SeriesLabels& labels, const LentLabels& lent) {
  if (const auto found = lent.find(lending_key(labels)); found != lent.end()) {
    labels.insert(found->second.begin(), found->second.end());
  }
}

// What the series may be called in the ledger, best first.
std::vector<std::string> candidate_names(const PrometheusExporter& exporter, const SeriesLabels& labels) {
  std::vector<std::string> names;
  for (const std::string& naming : exporter.labels) {
    std::vector<std::string> parts;
    for (const std::string_view label : split(naming, '/')) parts.push_back(label_value(labels, label));
    if (std::ranges::count(parts, "") == 0) names.push_back(join(parts, "/"));
  }
  return names;
}

}  // namespace

class WindowReader::Table {
 public:
  Table(const Fleet& fleet, const TimeRange& range) : fleet_(&fleet), range_(range), finder_(fleet) {}

  [[nodiscard]] const Fleet& fleet() const { return *fleet_; }
  [[nodiscard]] const TimeRange& range() const { return range_; }
  [[nodiscard]] std::size_t subjects() const { return rows_.size(); }

  [[nodiscard]] std::size_t described_by(const PrometheusExporter& exporter) const {
    return std::ranges::count(rows_, &exporter, [](const auto& entry) { return entry.second.first_source; });
  }

  // A tenant may call a VM `rabbitmq`, as the control plane does one of its containers.
  bool is_container_of(const PrometheusExporter& exporter, const std::string& name, const SeriesLabels& labels) {
    if (!finder_.could_be_container(name, label_value(labels, "instance"))) return false;
    const auto known = rows_.find({SubjectKind::kWorkload, fleet_->find_consumer(name)->uuid});
    return known == rows_.end() || known->second.first_source == &exporter;
  }

  // Returns whether the ledger has one of the names.
  bool add(const PrometheusExporter& exporter, std::span<const std::string> names, const PrometheusQuery& query,
           const RangeSeries& series) {
    const SubjectKind kind = exporter.describes_nodes ? SubjectKind::kNode : SubjectKind::kWorkload;
    for (const std::string& name : names) {
      const auto subject = kind == SubjectKind::kNode ? finder_.node(name) : finder_.workload(name);
      if (!subject) continue;
      const double whole = query.metric == PrometheusQuery::Metric::kMemory ? subject->memory_bytes : subject->cpus;
      const bool is_scaled = query.is_of_the_ledgers_size() && !query.is_per_cent;
      if (is_scaled && whole <= 0) return true;
      const Rows blank{&exporter, subject->may_exceed_claim ? 100 * kGreatestOverclaim : 100};
      fill(rows_.try_emplace({kind, subject->uuid}, blank).first->second, query, series, is_scaled ? 100 / whole : 1);
      return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<Uuid> drop_ambiguous_nodes() {
    std::vector<Uuid> dropped;
    std::erase_if(rows_, [&](const auto& entry) {
      const bool drops = entry.first.kind == SubjectKind::kNode && finder_.is_ambiguous(entry.first.uuid);
      if (drops) dropped.push_back(entry.first.uuid);
      return drops;
    });
    return dropped;
  }

  // A node's come with its residents', since the one's profile is worked out with the others'.
  void hand_over(const SubjectTest& is_wanted, const TakeSamples& take) const {
    const std::vector<Symbol> names(PrometheusQuery::kMetricNames.begin(), PrometheusQuery::kMetricNames.end());
    std::map<NodeId, std::vector<Subject>> by_node;
    for (const auto& [subject, rows] : rows_) {
      const bool is_node = subject.kind == SubjectKind::kNode;
      if (!is_wanted || is_wanted(subject.uuid))
        by_node[is_node ? fleet_->tree_of(subject.uuid)->id : home_of(*fleet_, *fleet_->consumer(subject.uuid))]
            .push_back(subject);
    }
    // The samples are written over, which spares an allocation for each.
    std::vector<Sample> samples;
    std::size_t count = 0;
    for (const auto& [node, subjects] : by_node) {
      for (const Subject& subject : subjects) {
        const Rows& rows = rows_.at(subject);
        samples.resize(std::max(samples.size(), count + rows.values.size()));
        for (std::int64_t at = 0; at < std::ssize(rows.values); ++at) {
          Sample& sample = samples[count];
          std::tie(sample.subject, sample.time) =
              std::pair(subject, static_cast<double>(range_.first + (at * range_.step)));
          count += set_metrics(sample, clamped(subject.kind, rows.values[at], rows.greatest), names) ? 1 : 0;
        }
      }
      if (count >= kSamplesAtOnce) take(std::span(samples).first(std::exchange(count, 0)));
    }
    if (count > 0) take(std::span(samples).first(count));
  }

 private:
  using Row = std::array<float, PrometheusQuery::kMetricNames.size()>;  // By PrometheusQuery::Metric.

  struct Rows {
    const PrometheusExporter* first_source = nullptr;
    float greatest = 100;
    std::vector<Row> values;
  };

  // Returns whether it has any.
  static bool set_metrics(Sample& sample, const Row& row, std::span<const Symbol> names) {
    std::size_t count = 0;
    for (std::size_t metric = 0; metric < row.size(); ++metric) {
      if (std::isnan(row[metric])) continue;
      auto& [name, value] = count < sample.metrics.size() ? sample.metrics[count] : sample.metrics.emplace_back();
      if (name != names[metric]) name = names[metric];
      value = row[metric];
      ++count;
    }
    sample.metrics.resize(count);
    return count > 0;
  }

  static Row clamped(SubjectKind kind, Row row, float greatest) {
    const auto [cpu, wait, memory] = std::tuple(row[0], row[1], row[2]);
    // Any number of threads may wait on a node.
    const float most_wait = kind == SubjectKind::kNode ? wait : greatest - std::fmin(std::fmax(cpu, 0.0F), greatest);
    std::ranges::copy(std::array{std::min(cpu, greatest), std::min(wait, most_wait), std::min(memory, greatest)},
                      row.begin());
    return row;
  }

  // A VM that migrates is on two hosts for a while, and idle on one. So of two series, the greater counts.
  void fill(Rows& rows, const PrometheusQuery& query, const RangeSeries& series, double scale) const {
    const double most = query.is_of_the_ledgers_size() ? 100 * kGreatestOverclaim
                        : query.is_per_cent            ? 100
                                                       : static_cast<double>(kMaxBandwidth);
    Row blank{};
    blank.fill(NAN);
    rows.values.resize(range_.points(), blank);
    for (const auto& [time, value] : series.points) {
      // This runs for every point, and a narrow division and a comparison are quicker than a wide one and fmax.
      const std::size_t at = static_cast<std::uint32_t>(time - range_.first) / static_cast<std::uint32_t>(range_.step);
      float& cell = rows.values[at][static_cast<std::size_t>(query.metric)];
      if (const auto amount = static_cast<float>(std::clamp(value * scale, 0.0, most)); !(cell > amount)) cell = amount;
    }
  }

  const Fleet* fleet_;
  TimeRange range_;
  SubjectFinder finder_;
  std::map<Subject, Rows> rows_;
};

WindowReader::WindowReader(const PrometheusConfig& config, Metrics& metrics, std::stop_token stop)
    : config_(&config),
      metrics_(&metrics),
      client_(config, metrics, std::move(stop)),
      unmatched_(metrics.counter("prometheus_unmatched_total",
                                 "Names of series that the ledger lacks, once for each window read.")) {}

Timestamp WindowReader::window_seconds(const Fleet& fleet) const {
  const std::size_t subjects =
      std::max({subjects_seen_, fleet.node_count() + fleet.consumers().size(), std::size_t{1}});
  const std::size_t hours = kPointsInWindow / (subjects * (kHourSeconds / kStepSeconds));
  return static_cast<Timestamp>(std::clamp<std::size_t>(hours, 1, kLongestWindowHours)) * kHourSeconds;
}

void WindowReader::report_unmatched(const PrometheusExporter& exporter, const Fleet& fleet,
                                    const std::set<std::string>& names) {
  unmatched_.add(static_cast<double>(names.size()));
  // Before the fleet is uploaded, nothing could match.
  const bool is_empty = exporter.describes_nodes ? fleet.node_count() == 0 : fleet.consumers().empty();
  if (names.empty() || is_empty || !complained_of_.insert(exporter.name).second) return;
  std::vector<std::string> some;
  for (auto name = names.begin(); name != names.end() && some.size() < kUnmatchedNamed; ++name)
    some.push_back(quote(*name));
  log(LogLevel::kInfo,
      "the ledger lacks {} of the names in Prometheus's {} series, such as {}; they are looked for in {}", names.size(),
      exporter.name, join(some), join(exporter.labels));
}

void WindowReader::read_exporter(const PrometheusExporter& exporter, Table& table) {
  std::optional<LentLabels> lent;
  std::set<std::string> unmatched;
  for (const PrometheusQuery& query : exporter.queries) {
    client_.query(query.name, query.text, table.range(), [&](std::vector<RangeSeries>& matrix) {
      if (!matrix.empty() && !lent && !exporter.names_query.empty())
        lent = read_lent_labels(client_, exporter, table.range());
      for (RangeSeries& series : matrix) {
        if (lent) borrow_labels(series.labels, *lent);
        auto names = candidate_names(exporter, series.labels);
        const std::string local = label_value(series.labels, exporter.local_label);
        if (!local.empty() && table.is_container_of(exporter, local, series.labels)) names.push_back(local);
        if (!table.add(exporter, names, query, series)) unmatched.insert(names.empty() ? local : names.front());
      }
    });
  }
  subjects_seen_ += unmatched.size();
  report_unmatched(exporter, table.fleet(), unmatched);
}

void WindowReader::report_matches(const Table& table) {
  std::vector<std::string> counts;
  for (const PrometheusExporter& exporter : config_->exporters) {
    const std::size_t count = table.described_by(exporter);
    metrics_
        ->gauge("prometheus_matched", "Nodes or workloads that the latest samples describe.",
                {{"exporter", exporter.name}})
        .set(static_cast<double>(count));
    if (count > 0)
      counts.push_back(
          fmt::format("{} {} from {}", count, exporter.describes_nodes ? "nodes" : "workloads", exporter.name));
  }
  const Fleet& fleet = table.fleet();
  finds_nothing_ = counts.empty() && fleet.node_count() > 0;
  // The counts of a busy cloud change all the time, so the log hears only when an exporter comes or goes.
  if (fleet.node_count() == 0 || std::exchange(exporters_matched_, counts.size()) == counts.size()) return;
  const std::string ledger =
      fmt::format("the ledger's {} nodes and {} workloads", fleet.node_count(), fleet.consumers().size());
  finds_nothing_ ? log(LogLevel::kWarning, "Prometheus has no series of {}", ledger)
                 : log(LogLevel::kInfo, "of {}, Prometheus describes {}", ledger, join(counts));
}

void WindowReader::read(const Fleet& fleet, const TimeRange& range, bool is_newest, const SubjectTest& is_wanted,
                        const TakeSamples& take) {
  Table table(fleet, range);
  subjects_seen_ = 0;
  for (const PrometheusExporter& exporter : config_->exporters) read_exporter(exporter, table);
  subjects_seen_ += table.subjects();
  const std::vector<Uuid> ambiguous = table.drop_ambiguous_nodes();
  unmatched_.add(static_cast<double>(ambiguous.size()));
  if (!ambiguous.empty() && complained_of_.insert("domains").second) {
    log(LogLevel::kWarning, "Prometheus has hosts named {} in several domains, so none of them counts as that node",
        quote(fleet.provider(ambiguous.front())->name));
  }
  if (is_newest) report_matches(table);
  table.hand_over(is_wanted, take);
}

}  // namespace berth::prom
