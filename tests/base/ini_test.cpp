#include "base/ini.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"

namespace berth {
namespace {

// The file as "[section]key<value>", or the refusal.
std::string ini_outcome(std::string_view text) {
  try {
    std::string outcome;
    for (const auto& section : parse_ini(text, "f")) {
      outcome += "[" + section.name + "]";
      for (const auto& setting : section.settings) outcome += setting.key + "<" + setting.value + ">";
    }
    return outcome;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Ini, ReadsSavedFilesLikeCleanOnes) {
  for (const char* text : {
           "[api]\na = 1\nb = 2\n",
           "\xEF\xBB\xBF[ API ] # note\r\nA: 1\r\n; note\r\nb=2",
           "  [api]\n  a = 1\n  b = 2\n",
           "[api] ; note\na = 1\n    # note\n    b = 2\n",
           "[api]\na = \"1\" # note\nb\u00A0=\u00A0'2'\n",
       }) {
    EXPECT_EQ(ini_outcome(text), "[api]a<1>b<2>") << text;
  }
}

TEST(Ini, ReadsValuesAsOsloDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"[s]\na = x,\n  # note\n  y:0.5\n", "[s]a<x,\ny:0.5>"},
      {"[s]\na =\n  ram=1,\n  disk=2\n", "[s]a<ram=1,\ndisk=2>"},
      {"[s]\na = QUJD\n  RA==\n  [\"x\"]\n  [t]\n", "[s]a<QUJD\nRA==\n[\"x\"]>[t]"},
      {"[s]\na = 1\na =\n[s]\na = 3\n", "[s]a<1>a<>[s]a<3>"},
      {"[s]\nurl = pg://u:p #1;@h/d?x=1\n", "[s]url<pg://u:p #1;@h/d?x=1>"},
      {"[s]\na = \" x \"\nb = \"\n", "[s]a< x >b<\">"},
  };
  for (const auto& [text, outcome] : cases) EXPECT_EQ(ini_outcome(text), outcome);
}

TEST(Ini, KeepsPlacesAndLongLines) {
  const std::string value(100'000, 'x');
  const auto sections = parse_ini("# note\n[s]\n\na = " + value, "berth.conf");
  ASSERT_EQ(sections.size(), 1);
  EXPECT_EQ(sections[0].place, "berth.conf:2");
  EXPECT_EQ(sections[0].settings.at(0).place, "berth.conf:4");
  EXPECT_EQ(sections[0].settings.at(0).value, value);
}

TEST(Ini, NamesTheLineAtFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"a = 1\n", "f:1: 'a' is outside any section"},
      {"[s\n", "f:1: a section starts"},
      {"[]\n", "f:1: a section starts"},
      {"[s] a = 1\n", "f:1: a section starts"},
      {"[s]\n= 1\n", "f:2: there is no key"},
      {"[s]\na = 1\n\n  more\n", "f:4: expected 'key = value'"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(ini_outcome(text), testing::StartsWith(message));
}

}  // namespace
}  // namespace berth
