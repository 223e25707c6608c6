// Trained models, uploaded as the files that `berth train` writes.
#include "api/route.h"
#include "api/v1/estimates.h"
#include "base/text.h"
#include "service/input/names.h"
#include "service/ledger/stored_models.h"
#include "service/ts_dtw/slowdown_kind.h"

namespace berth::v1 {
namespace {

struct ModelKey {
  std::string kind;
  std::string text;  // The kind, and for QoE the class after a slash.
};

ModelKey model_key(const Call& call) {
  const std::string kind = lower(call.arguments[0]);
  if (!model_kinds().contains(kind)) {
    std::vector<std::string> kinds;
    for (const auto& [name, functions] : model_kinds()) kinds.push_back(name);
    fail(Fault::kNotFound, "There is no kind of model {}{}", quote(kind), suggestion(kind, kinds));
  }
  const auto workload_class = call.parameter("class");
  if (workload_class.has_value() != (kind == "qoe"))
    invalid("class: a qoe model needs one, and no other kind takes one.");
  if (!workload_class) return {kind, kind};
  check_name(*workload_class, "class");
  return {kind, fmt::format("{}/{}", kind, *workload_class)};
}

const std::string& require_model(const Fleet& fleet, const ModelKey& key) {
  const std::string* text = fleet.document(kModelDocuments, key.text);
  if (text == nullptr) fail(Fault::kNotFound, "No model {} has been uploaded.", quote(key.text));
  return *text;
}

void write_model_summary(JsonWriter& out, std::string_view key, const std::string& text) {
  const auto slash = key.find('/');
  out.field("kind", key.substr(0, slash)).field("bytes", text.size());
  if (slash != std::string_view::npos) out.field("class", key.substr(slash + 1));
}

Outcome list_models(Call& call) {
  return json_response(200, [&](JsonWriter& out) {
    out.array("models", [&] {
      call.fleet().documents(kModelDocuments).for_each([&](const std::string& key, const Cow<std::string>& text) {
        out.object([&] { write_model_summary(out, key, *text); });
      });
    });
    out.key("next").null();
  });
}

Outcome get_model(Call& call) { return json_response(200, require_model(call.fleet(), model_key(call))); }

Outcome put_model(Call& call) {
  const ModelKey key = model_key(call);
  const ModelFile file = read_model_file({"The model " + quote(key.text), std::move(call.request.body)}, key.kind);
  const WriteJob job([key, text = Cow(write_model_file(file.kind, file.model.dump()))](Transaction& transaction) {
    const bool existed = transaction.fleet().document(kModelDocuments, key.text) != nullptr;
    transaction.record(PutDocument{std::string(kModelDocuments), key.text, text});
    return json_response(existed ? 200 : 201, [&](JsonWriter& out) { write_model_summary(out, key.text, *text); });
  });
  return key.kind == kSlowdownKind ? with_estimates_in_force(call, job) : job;
}

Outcome delete_model(Call& call) {
  return WriteJob([key = model_key(call)](Transaction& transaction) {
    require_model(transaction.fleet(), key);
    transaction.record(DropDocument{std::string(kModelDocuments), key.text});
    return no_content();
  });
}

const RouteRegistration kModelRoutes{
    {"GET", "/v1/models", list_models, kRead, kQuick, "List the trained models", "", "", "ModelList"},
    {"GET", "/v1/models/{kind}", get_model, kRead, kSlow, "Download a model's file", "class", "", "ModelFile"},
    {"PUT", "/v1/models/{kind}", put_model, kAdmin, kBulk, "Put a model in force", "class", "ModelFile", "Model", 201},
    {"DELETE", "/v1/models/{kind}", delete_model, kAdmin, kQuick, "Remove a model", "class", "", "", 204},
};

}  // namespace
}  // namespace berth::v1
