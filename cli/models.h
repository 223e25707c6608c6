// The subcommands that work on model and data files, with no service.
#pragma once

#include <string>
#include <vector>

namespace berth::cli {

struct ModelOptions {
  std::string kind;
  std::vector<std::string> data_files;
  std::string model_file;
  std::string target;
  std::string time;
  std::vector<std::string> ignore;
  std::string method;
};

int train(const ModelOptions& options);
int predict(const ModelOptions& options);
int profile(const ModelOptions& options);

}  // namespace berth::cli
