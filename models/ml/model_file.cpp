#include "models/ml/model_file.h"

#include <boost/crc.hpp>
#include <cmath>

#include "base/encoding.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view kModelFormat = "berth-model";
constexpr std::string_view kModelRemedy = "use another copy, or make it again with berth train";

std::map<std::string, ModelKind>& kind_table() {
  static std::map<std::string, ModelKind> kinds;
  return kinds;
}

// Of the parsed value, so that a file survives a change of line endings or indentation.
std::string checksum_of(const Json& model) {
  const std::string text = model.dump();
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", crc.checksum());
}

// Decoding also changes special spaces and joiners in names, so it is kept for a file that an editor has made over.
Json parse_as_saved(std::string_view text) {
  try {
    return Json::parse(text);
  } catch (const Error&) {
    return Json::parse(decode_text(text));
  }
}

ModelFile open_envelope(std::string_view text, std::string_view kind) {
  Json json;
  try {
    json = parse_as_saved(text);
  } catch (const Error& error) {
    fail(Fault::kInvalid, Cause::kNoModel, "it is corrupt, or no model file ({}); {}", error.what(), kModelRemedy);
  }
  if (json["format"].text() != kModelFormat) invalid("it is not a model file; make one with berth train");
  if (const auto version = json["version"].integer(); version != kModelFormatVersion) {
    invalid("its format is version {}, and this berth reads version {}; {}", version, kModelFormatVersion,
            version > kModelFormatVersion ? "use a newer berth, or make it again with berth train" : kModelRemedy);
  }
  ModelFile file{json["kind"].text(), json["checksum"].text(), json["model"]};
  if (!kind.empty() && file.kind != kind) invalid("it is a {} model, not a {} one", quote(file.kind), quote(kind));
  const auto known = model_kinds().find(file.kind);
  if (known == model_kinds().end()) invalid("its kind, {}, is unknown; a newer berth may know it", quote(file.kind));
  if (file.checksum != checksum_of(file.model)) invalid("it is corrupt: the checksum does not match; {}", kModelRemedy);
  known->second.check(file.model);
  return file;
}

}  // namespace

const std::map<std::string, ModelKind>& model_kinds() { return kind_table(); }

ModelKindRegistration::ModelKindRegistration(const char* name, ModelKind kind) noexcept { kind_table()[name] = kind; }

std::string write_model_file(std::string_view kind, std::string_view model_json) {
  const Json model = Json::parse(model_json);
  return json_object([&](JsonWriter& out) {
           out.field("format", kModelFormat).field("version", kModelFormatVersion).field("kind", kind);
           out.field("checksum", checksum_of(model)).field("model", model);
         }) +
         '\n';
}

ModelFile read_model_file(const DataFile& file, std::string_view kind) {
  return naming_file(file, [&] { return open_envelope(file.text, kind); });
}

std::vector<double> model_numbers(const Json& object, std::string_view key, std::size_t count) {
  return model_numbers(object[key].items(), key, count);
}

std::vector<double> model_numbers(const Json::Array& items, std::string_view key, std::size_t count) {
  std::vector<double> numbers;
  for (const Json& item : items) numbers.push_back(item.number(NAN));
  // They end up as floats.
  const auto is_sound = [](double number) { return std::abs(number) < 1e30; };
  if (numbers.size() != count || !std::ranges::all_of(numbers, is_sound)) {
    invalid("{} must hold {} numbers", quote(key), count);
  }
  return numbers;
}

double model_number(const Json& object, std::string_view key, double min, double max) {
  const double number = object[key].number(NAN);
  if (std::isnan(number) || number < min || number > max) {
    invalid("{} must be a number from {} to {}", quote(key), min, max);
  }
  return number;
}

}  // namespace berth
