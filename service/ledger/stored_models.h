// The trained models in the ledger. Each is kept as the file that was uploaded.
#pragma once

#include "models/ml/model_file.h"
#include "service/ledger/table.h"

namespace berth {

inline constexpr std::string_view kModelDocuments = "model";

// `Model` is built from the file's JSON.
template <typename Model>
struct StoredModels : Table<Model> {
  StoredModels()
      : Table<Model>(kModelDocuments, [](const std::string& key, std::string_view text) {
          return Model(read_model_file({key, std::string(text)}).model);
        }) {}
};

}  // namespace berth
