#include "base/csv.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

CsvReader csv_with_name_column(std::string_view text) {
  return {text, [](std::span<const std::string> cells) { return cells[0] == "name"; }, "a header with 'name'"};
}

// The table as "a/b c/d", or the refusal.
std::string csv_outcome(std::string_view text) {
  try {
    CsvReader reader = csv_with_name_column(text);
    std::string table = join(reader.header().cells, "/");
    for (CsvRow row; reader.next(row);) table += " " + join(row.cells, "/");
    return table;
  } catch (const Error& error) {
    return error.what();
  }
}

// The second cell of the first row, or the refusal.
std::string csv_number_outcome(std::string_view text, bool whole) {
  try {
    CsvReader reader = csv_with_name_column(text);
    CsvRow row;
    reader.next(row);
    return whole ? fmt::format("{}", reader.integer(row, 1).value_or(-1))
                 : fmt::format("{}", reader.number(row, 1).value_or(-1));
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(DecodeText, GivesPlainUtf8) {
  using std::string_view_literals::operator""sv;
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"\xEF\xBB\xBFx\r\ny\rz\r\r\n\x1A", "x\ny\nz\n"},
      {"\xFF\xFEx\0\xE9\0\x3D\xD8\x00\xDE"sv, "x\u00E9\U0001F600"},
      {"\xFE\xFF\0x\xD8\x3D"sv, "x\uFFFD"},
      {"x\0y\0"sv, "x\0y\0"sv},
      {"caf\xE9 \x80\xA0", "caf\u00E9 \u20AC "},
      {"x\u00A0y\u200Bz", "x yz"},
      {"the name of the host that is in the caf\xC3\xA9", "the name of the host that is in the caf\u00E9"},
      {"", ""},
  };
  for (const auto& [bytes, text] : cases) EXPECT_EQ(decode_text(bytes), text);
}

TEST(Csv, ReadsSavedFilesLikeCleanOnes) {
  for (const char* text : {
           "name,cpu\nn1,4\nn2,\n",
           "name;cpu\r\nn1;4\r\nn2;",
           "name\tcpu\nn1\t4\nn2\t\n",
           "| name | cpu |\n|---|---|\n| n1 | 4 |\n| n2 | |\n",
           "sep=:\nname:cpu\nn1:4\nn2:\n",
           "\"Fleet, 19\" racks\n# name,old\n\n\"name\" , \"cpu\"\n n1 ,\"4\"\n,\n# spare\nn2,\"\"\n",
           ",,,\n,name,cpu,,\n,n1,4,,\n,n2,\n",
           "name,,cpu\nn1,,4,\nn2,,\n",
           ",name,cpu\n0,n1,4\n1,n2,\n",
           "name,cpu\nn1,4\nn2,\nTotal,4\n,\n",
           "```csv\nname,cpu\nn1,4\nn2,\n```\n",
           "# name,cpu\nn1,4\nn2,\n",
           "name,cpu\nn1,4\nname,cpu\nn2,\n",
       }) {
    EXPECT_EQ(csv_outcome(text), "name/cpu n1/4 n2/") << text;
  }
}

TEST(Csv, KeepsWhatQuotesHoldAndCountsTheirLines) {
  CsvReader reader = csv_with_name_column("name,note\n\"a,\"\"b\"\"\nc\",x\nd,y\n");
  CsvRow row;
  ASSERT_TRUE(reader.next(row));
  EXPECT_EQ(row.cells[0], "a,\"b\"\nc");
  ASSERT_TRUE(reader.next(row));
  EXPECT_EQ(reader.place(row, 1), "line 4, column 'note'");
  EXPECT_FALSE(reader.next(row));
}

TEST(Csv, ReadsQuotesInsideUnquotedCells) {
  EXPECT_EQ(csv_outcome("name,note\n19\" rack,=\"0012\"\n\"=\"\"x\"\"\",a \"b\" c"),
            "name/note 19\" rack/0012 =\"x\"/a \"b\" c");
}

TEST(Csv, KeepsAMatrixsEmptyCorner) {
  CsvReader reader(",a\na,1\n", [](std::span<const std::string> cells) { return cells[0].empty(); }, "");
  CsvRow row;
  ASSERT_TRUE(reader.next(row));
  EXPECT_THAT(row.cells, testing::ElementsAre("a", "1"));
}

TEST(Csv, NamesTheLineAtFault) {
  std::string wide = "name";
  for (int i = 0; i < 4096; ++i) wide += ",x";
  const std::pair<std::string, const char*> cases[] = {
      {"", "line 1: the table is empty"},
      {"\nhost,cpu\n", "line 2: no header at or below 'host,cpu'; expected a header with 'name'"},
      {"name,cpu\nn1\n", "line 2: 1 cells"},
      {"name,cpu\n\nn1,1,5\n", "line 3: 3 cells"},
      {"name,cpu\n\"n1,4\nn2,4\n", "line 2: a quote is never closed"},
      {"name,cpu\n\"n1,4\n\"n2\",4\n", "line 2: a quote is not closed"},
      {"name,,cpu\nn1,x,4\n", "line 2: 'x' is in column 2"},
      {"name,cpu\n#n1,4\n", "line 2: '#n1,4' could be a row or a comment"},
      {std::string("PK\3\4\0 a zipped workbook", 23), "line 1: this is not text"},
      {wide, "line 1: more than 4096 columns"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(csv_outcome(text), testing::StartsWith(message));
}

TEST(Csv, ReadsNumbersAsTheFileWritesThem) {
  const std::pair<const char*, const char*> cases[] = {
      {"name,x\na,1.234", "1.234"},
      {"name;x\na;1.234", "1.234"},
      {"name;x\na;1,234", "1.234"},
      {"name\tx\na\t1,234\nb\t0,5", "1.234"},
      {"name,x\na,\"1,234\"\nb,0.5", "1234"},
      {"name;x\na;1.234\nb;2.000,5", "1234"},
      {"name,x\na,1.234\nb,10.100.100.100", "1.234"},
      {"name;x\na;1 234,5", "1234.5"},
      {"name;x\na;\u22121,5E-1", "-0.15"},
      {"name,x\na,N/A", "-1"},
  };
  for (const auto& [text, value] : cases) EXPECT_EQ(csv_number_outcome(text, false), value) << text;
}

// Callers that forgive a bad cell would else read the whole table again for each one.
TEST(Csv, ABadRowIsNotBlamedOnAnEarlierNumber) {
  constexpr std::string_view kCutShort = "name,x\na,1.234\nb";
  EXPECT_EQ(csv_number_outcome(kCutShort, false), "1.234");
  EXPECT_THAT(csv_outcome(kCutShort), testing::StartsWith("line 3: 1 cells"));
}

TEST(Csv, ReadsWholeNumbers) {
  for (const std::string cell :
       {"262144", "262,144", "262.144", "262 144", "262'144", "2,62,144", "262144.0", "262.144,00", "2.62144E+05"}) {
    EXPECT_EQ(csv_number_outcome("name;x\na;" + cell, true), "262144") << cell;
  }
}

TEST(Csv, RefusesToGuessANumber) {
  using testing::HasSubstr;
  EXPECT_EQ(csv_number_outcome("name\tx\na\t1,234", false),
            "line 2, column 'x': '1,234' could have decimals or grouped digits; write 1,2340 or 1234");
  EXPECT_THAT(csv_number_outcome("name;x\na;1.234\nb;1,5", false), HasSubstr("write 1.2340 or 1234"));
  EXPECT_THAT(csv_number_outcome("name,x\na,64.000", true), HasSubstr("write 64 or 64000"));
  EXPECT_THAT(csv_number_outcome("name,x\na,1e30", true), HasSubstr("too large"));
  EXPECT_THAT(csv_number_outcome("name,x\na,1.5", true), HasSubstr("not a whole number"));
  for (const std::string cell : {"4 GB", "1.2.3", "1 2", "inf", "1e999", "."}) {
    EXPECT_THAT(csv_number_outcome("name,x\na," + cell, false), HasSubstr("not a number")) << cell;
  }
}

}  // namespace
}  // namespace berth
