// The file that a trained model lives in, and the kinds of model that there are.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"

namespace berth {

inline constexpr std::int64_t kModelFormatVersion = 1;

struct DataFile {
  std::string name;  // For messages.
  std::string text;
};

// Gives what `read` gives, and puts the file's name before the message of any Error that it throws.
auto naming_file(const DataFile& file, const auto& read) {
  try {
    return read();
  } catch (const Error& error) {
    fail(Fault::kInvalid, error.cause(), "{}: {}", file.name, error.what());
  }
}

// What `berth train` was given.
struct Training {
  std::vector<DataFile> data;
  std::string target;
  std::string time;
  std::vector<std::string> ignore;
  std::string method;  // Empty: the best.
  std::function<void(const std::string& line)> progress = [](const std::string& /*line*/) {};
};

// Each function throws Error for input that it cannot use.
struct ModelKind {
  std::string (*train)(const Training& training) = nullptr;  // Gives the model as JSON.
  void (*check)(const Json& model) = nullptr;                // A model that passes is safe to use.
  std::vector<std::string> (*predict)(const Json& model, const DataFile& data) = nullptr;  // One for each row.
};

const std::map<std::string, ModelKind>& model_kinds();

// Define one at namespace scope.
struct ModelKindRegistration {
  ModelKindRegistration(const char* name, ModelKind kind) noexcept;
};

struct ModelFile {
  std::string kind;
  std::string checksum;
  Json model;
};

std::string write_model_file(std::string_view kind, std::string_view model_json);

// Throws Error, naming the file, if it is corrupt, newer than this program, or not of `kind`. An empty `kind` is any.
ModelFile read_model_file(const DataFile& file, std::string_view kind = {});

// For a kind's own reader. They throw Error, naming the key, unless it holds finite numbers, and `count` of them.
std::vector<double> model_numbers(const Json& object, std::string_view key, std::size_t count);
std::vector<double> model_numbers(const Json::Array& items, std::string_view key, std::size_t count);
double model_number(const Json& object, std::string_view key, double min, double max);

}  // namespace berth
