// The trained models in the ledger. Each is kept as the file that was uploaded.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "core/fleet.h"
#include "models/ml/model_file.h"

namespace berth {

inline constexpr std::string_view kModelDocuments = "model";

// Parses each upload once. `Model` is built from the file's JSON. Safe on any thread.
template <typename Model>
class StoredModels {
 public:
  // Null if the ledger has none under that key. The pointer stays the same until the model is replaced.
  std::shared_ptr<const Model> get(const Fleet& fleet, const std::string& key) {
    const Cow<std::string>* text = fleet.documents(kModelDocuments).find(key);
    const std::scoped_lock lock(mutex_);
    if (text == nullptr) {
      parsed_.erase(key);
      return nullptr;
    }
    auto& [source, model] = parsed_[key];
    if (source.get() != text->get()) {
      model = std::make_shared<const Model>(read_model_file({key, **text}).model);
      source = *text;
    }
    return model;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::pair<Cow<std::string>, std::shared_ptr<const Model>>> parsed_;
};

}  // namespace berth
