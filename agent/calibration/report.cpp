#include "agent/calibration/report.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "base/csv_cell.h"
#include "base/error.h"
#include "base/text.h"
#include "models/ml/statistics.h"

namespace berth::calibration {
namespace {

// A file's next content, kept under another name until it is published.
class Draft {
 public:
  Draft(const std::filesystem::path& target, std::string_view text)
      : target_(target), path_(fmt::format("{}.{}.tmp", target.string(), getpid())) {
    if (std::filesystem::exists(target) && !std::filesystem::is_regular_file(target)) {
      invalid("cannot write {}: it is not a regular file", target.string());
    }
    std::FILE* file = std::fopen(path_.c_str(), "wx");
    if (file == nullptr) refuse(errno);
    const bool whole = std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0 &&
                       fsync(fileno(file)) == 0;
    const int error = errno;
    std::fclose(file);
    if (whole) return;
    unlink(path_.c_str());
    refuse(error);
  }
  ~Draft() { unlink(path_.c_str()); }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void publish() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) refuse(errno);
  }

 private:
  [[noreturn]] void refuse(int error) const {
    fail(Fault::kUnavailable, cause_of_failed_write(error), "cannot write {}: {}", target_.string(),
         std::generic_category().message(error));
  }

  std::filesystem::path target_;
  std::string path_;
};

std::string describe_hardware() {
  utsname system{};
  uname(&system);
  std::string model = "unnamed processor";
  bool is_virtual = false;
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line) && !line.empty();) {
    if (line.starts_with("model name")) model = trim(line.substr(line.find(':') + 1));
    if (line.starts_with("flags")) is_virtual = line.find(" hypervisor") != std::string::npos;
  }
  const double memory_gib = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / (1 << 30);
  return fmt::format("{} ({}{}); {} CPUs; {:.1f} GiB; {} {}", model, system.machine, is_virtual ? " guest" : "",
                     sysconf(_SC_NPROCESSORS_ONLN), memory_gib, system.sysname, system.release);
}

std::string matrix_text(const Spec& spec, const Samples& samples) {
  std::string text = "workload";
  for (const Job& job : spec.jobs) text += ',' + csv_cell(job.name);
  for (std::size_t at = 0; at < samples.slowdown.size(); ++at) {
    if (at % spec.jobs.size() == 0) text += '\n' + csv_cell(spec.jobs[at / spec.jobs.size()].name);
    const auto& cell = samples.slowdown[at];
    text += cell.empty() ? "," : fmt::format(",{:.4f}", median_of(cell));
  }
  return text + '\n';
}

// The columns from `runs` on. One run has no deviation.
std::string spread_columns(const std::vector<double>& values) {
  RunningVariance spread;
  for (const double value : values) spread.add(value);
  const std::string deviation =
      values.size() > 1 ? fmt::format("{:.4f}", std::sqrt(spread.squares / (spread.count - 1))) : "";
  return fmt::format("{},{:.4f},{},{:.4f},{:.4f}", values.size(), median_of(values), deviation,
                     std::ranges::min(values), std::ranges::max(values));
}

std::string spread_text(const Spec& spec, const Samples& samples) {
  std::string text = fmt::format("# hardware: {}\n# measured on CPUs {}; neighbours on CPUs {}\n", describe_hardware(),
                                 fmt::join(spec.method.measured_cpus, " "), fmt::join(spec.method.neighbour_cpus, " "));
  text += "workload,neighbour,quantity,runs,median,stdev,min,max\n";
  const std::size_t classes = spec.jobs.size();
  for (std::size_t row = 0; row < classes; ++row) {
    const std::string name = csv_cell(spec.jobs[row].name);
    text += fmt::format("{},,seconds,{}\n", name, spread_columns(samples.alone_seconds[row]));
    for (std::size_t column = 0; column < classes; ++column) {
      const auto& cell = samples.slowdown[(row * classes) + column];
      if (cell.empty()) continue;
      text += fmt::format("{},{},slowdown,{}\n", name, csv_cell(spec.jobs[column].name), spread_columns(cell));
    }
  }
  return text;
}

}  // namespace

Report::Report(std::filesystem::path matrix) : matrix_(std::move(matrix)), spread_(matrix_) {
  if (matrix_.empty()) invalid("the matrix needs a file name");
  spread_.replace_extension(".spread.csv");
  const Draft matrix_probe(matrix_, "");
  const Draft spread_probe(spread_, "");
}

void Report::write(const Spec& spec, const Samples& samples) const {
  const Draft matrix(matrix_, matrix_text(spec, samples));
  const Draft spread(spread_, spread_text(spec, samples));
  spread.publish();
  matrix.publish();
}

}  // namespace berth::calibration
