#include "cli/calibrate.h"

#include <algorithm>
#include <cstdio>

#include "agent/calibration/report.h"
#include "base/error.h"
#include "base/ini.h"
#include "base/text.h"
#include "service/input/names.h"
#include "service/matrix/matrices.h"

namespace berth::cli {
namespace {

calibration::Job read_calibration_job(const IniSection& section, std::string_view title) {
  Options options(section.settings);
  // The command is taken whole, since '#' and ';' are the shell's to read.
  calibration::Job job{.name = options.text("name", title), .command = options.verbatim("command")};
  options.reject_unknown();
  check_name(job.name, section.place);
  if (trim(job.command).empty()) invalid("{}: the class {} needs 'command = ...'", section.place, quote(job.name));
  return job;
}

calibration::Spec read_calibration_spec(const std::string& file) {
  calibration::Spec spec;
  std::vector<Setting> method;
  for (const IniSection& section : parse_ini(read_file(file), file)) {
    const std::string_view title = section.name;
    const auto colon = title.find(':');
    if (title == "calibrate") {
      method.insert(method.end(), section.settings.begin(), section.settings.end());
    } else if (colon != std::string_view::npos && trim(title.substr(0, colon)) == "class") {
      auto job = read_calibration_job(section, trim(title.substr(colon + 1)));
      if (std::ranges::any_of(spec.jobs,
                              [&](const auto& other) { return equal_ignoring_case(other.name, job.name); })) {
        invalid("{}: the class {} appears twice", section.place, quote(job.name));
      }
      spec.jobs.push_back(std::move(job));
    } else {
      invalid("{}: unknown section {}; a spec has [calibrate] and [class:NAME]", section.place, quote(title));
    }
  }
  if (spec.jobs.empty()) invalid("{}: there is nothing to measure; add a [class:NAME] with a command", file);
  if (spec.jobs.size() > kMaxMatrixClasses) invalid("{}: a matrix has at most {} classes", file, kMaxMatrixClasses);
  Options options(std::move(method));
  spec.method = calibration::read_method(options);
  options.reject_unknown();
  return spec;
}

}  // namespace

int calibrate(const CalibrateOptions& options) {
  calibration::Spec spec = read_calibration_spec(options.spec_file);
  spec.method.repeats = options.repeats.value_or(spec.method.repeats);
  if (std::error_code absent; std::filesystem::equivalent(options.spec_file, options.matrix_file, absent)) {
    invalid("--out names the spec itself; give the matrix a file of its own");
  }
  const calibration::Report report(options.matrix_file);
  // Not fmt::print, which throws: a closed terminal should not cost hours of measuring.
  const auto show = [](const std::string& line) { std::fprintf(stderr, "%s\n", line.c_str()); };
  report.write(spec, calibration::measure(spec, options.budget, show));
  fmt::print("Wrote the matrix to {}, and its spread to {}.\n", options.matrix_file, report.spread_path().string());
  return 0;
}

}  // namespace berth::cli
