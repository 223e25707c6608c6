#include "models/iada/profile.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/models.h"
#include "models/iada/trace_csv.h"

namespace berth::cli {

int profile(const ModelOptions& options) {
  std::optional<iada::Classifier> classifier;
  if (const std::string& path = options.model_file; !path.empty())
    classifier.emplace(read_model_file({path, read_file(path)}, iada::kClassifierKind).model);
  const std::string& path = options.data_files.front();
  const Series series = iada::read_trace({path, read_file(path)}, iada::Columns::kAny).series;
  const auto intervals = iada::profile(series, classifier ? &*classifier : nullptr);
  fmt::print("{}\n", json_object([&](JsonWriter& out) {
               out.array("change_points", [&] {
                 for (std::size_t at = 1; at < intervals.size(); ++at) out.value(intervals[at].from);
               });
               out.array("intervals", [&] {
                 for (const auto& interval : intervals) {
                   out.object([&] {
                     out.field("from", interval.from).field("to", interval.to);
                     iada::write_measured(out.key("levels"), interval.levels);
                   });
                 }
               });
             }));
  return 0;
}

}  // namespace berth::cli
