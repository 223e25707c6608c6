#include "models/ml/model_file.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace berth {
namespace {

std::string ridge_fixture() { return read_file(BERTH_SOURCE_DIR "/tests/fixtures/models/qoe-ridge.json"); }

TEST(ModelFile, KeepsSpecialSpacesInItsNames) {
  Json model = read_model_file({"fixture", ridge_fixture()}).model;
  for (auto& [key, value] : std::get<Json::Object>(model.value())) {
    if (key == "time") value = Json("a\u00a0b\u200bc\ufeff");
  }
  EXPECT_EQ(read_model_file({"copy", write_model_file("qoe", model.dump())}).model.dump(), model.dump());
}

TEST(ModelFile, SurvivesAnEditorsEncoding) {
  const std::string text = ridge_fixture();
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16 += {c, '\0'};
  for (const auto& copy : {utf16, "\xEF\xBB\xBF" + text + "\r\n\x1A"})
    EXPECT_EQ(read_model_file({"copy", copy}).checksum, read_model_file({"fixture", text}).checksum);
}

}  // namespace
}  // namespace berth
