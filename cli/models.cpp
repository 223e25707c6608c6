#include "cli/models.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace berth::cli {
namespace {

// A device or a pipe.
bool is_written_in_place(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path, error) && !std::filesystem::is_regular_file(path, error);
}

// A model that is there stays whole until the new one is.
void replace_model_file(const std::string& path, const std::string& text) {
  std::error_code error;
  const bool in_place = is_written_in_place(path);
  const std::string draft = in_place ? path : path + ".new";
  std::ofstream out(draft, std::ios::binary);
  out << text;
  out.close();
  if (out && !in_place) std::filesystem::rename(draft, path, error);
  if (out && !error) return;
  if (!in_place) std::filesystem::remove(draft, error);
  invalid("--out: cannot write {}; name a file, on a disk with room", quote(path));
}

}  // namespace

int train(const ModelOptions& options) {
  std::error_code ignored;
  const auto folder = std::filesystem::absolute(options.model_file).parent_path();
  if (!std::filesystem::is_directory(folder, ignored)) {
    invalid("--out: there is no folder {}; make it first", quote(folder.string()));
  }
  // Found now rather than after the training.
  if (!is_written_in_place(options.model_file) && access(folder.c_str(), W_OK) != 0) {
    const int error = errno;
    fail(Fault::kInvalid, cause_of_failed_write(error), "--out: cannot write in {}: {}", quote(folder.string()),
         std::generic_category().message(error));
  }
  Training training = options.training;
  training.progress = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
  for (const auto& path : options.data_files) {
    if (std::filesystem::equivalent(path, options.model_file, ignored)) invalid("--out: {} is the data", quote(path));
    training.data.push_back({path, read_file(path)});
  }
  replace_model_file(options.model_file,
                     write_model_file(options.kind, model_kinds().at(options.kind).train(training)));
  fmt::print("wrote {}\n", options.model_file);
  return 0;
}

int predict(const ModelOptions& options) {
  const ModelFile file = read_model_file({options.model_file, read_file(options.model_file)});
  const std::string& path = options.data_files.front();
  const auto predictions = model_kinds().at(file.kind).predict(file.model, {path, read_file(path)});
  fmt::print("prediction\n");
  for (const auto& prediction : predictions) fmt::print("{}\n", prediction);
  return 0;
}

}  // namespace berth::cli
