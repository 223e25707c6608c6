// The subcommands that work on model and data files, with no service.
#pragma once

#include <string>
#include <vector>

#include "models/ml/model_file.h"

namespace berth::cli {

struct ModelOptions {
  std::string kind;
  std::vector<std::string> data_files;
  std::string model_file;
  Training training;  // Without its data, which `train` reads from `data_files`.
};

int train(const ModelOptions& options);
int predict(const ModelOptions& options);
int profile(const ModelOptions& options);

}  // namespace berth::cli
