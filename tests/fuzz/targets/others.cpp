// The smaller parsers.
#include "agent/host/host_probe.h"
#include "api/placement/schema.h"
#include "base/dates.h"
#include "base/json.h"
#include "base/text.h"
#include "db/change_codec.h"
#include "models/nova/spec_match.h"
#include "service/config/networks.h"
#include "service/telemetry/wire.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

void journal_row(std::string_view input) {
  std::string row(input);
  append_checksum(row);
  std::string written;
  encode_changes(decode_changes(row), written);
  encode_changes(accepted([&] { return decode_changes(written); }), row);
  require(row == written, "written changes read as they were");
}

void replica_samples(std::string_view input) {
  const auto samples = decode_samples(input);
  require(samples.empty() || encode_samples(samples) == input, "samples are written as they were read");
}

void network_list(std::string_view input) {
  const std::string entry(take_until(input, ' '));
  const Networks networks({entry});
  const std::string first = entry.substr(0, entry.find('/'));
  require(networks.contains(first), "a range holds its first address");
  if (networks.contains(input)) require(Networks({"0.0.0.0/0", "::/0"}).contains(input), "it holds only addresses");
}

void uuid_text(std::string_view input) {
  const auto loose = placement::parse_loose_uuid(input);
  if (loose) require(Uuid::parse(loose->text()) == loose, "a written UUID reads as it was");
  const auto strict = Uuid::parse(input);
  require(!strict || strict == loose, "both readers of UUIDs agree");
  require(!strict || input.size() == 32 || strict->text() == lower(input), "a UUID is written as it was read");
}

void extra_spec(std::string_view input) {
  const std::string value(take_until(input, '\n'));
  const auto accepts = [&](const std::string& name) { return SpecMatch(name + std::string(input)).accepts(value); };
  accepts("");
  require(!accepts("== ") || (accepts(">= ") && accepts("<= ") && !accepts("!= ")), "numeric operators agree");
  require(accepts("s<= ") == (accepts("s< ") || accepts("s== ")), "text operators agree");
  require(!accepts("<all-in> ") || accepts("<in> "), "all of the words include the first");
}

void iso_time(std::string_view input) {
  const auto time = parse_iso_time(input);
  require(!time || std::abs(*time) < 3e11, "a date is within the years 0 to 9999");
}

void kernel_text(std::string_view input) {
  agent::parse_interfaces(input);
  require(!(agent::parse_stall_seconds(input) < 0), "a stall is not negative");
  require(!(agent::number_after(input, "rbytes=") < 0), "a count is not negative");
}

void cpu_ranges(std::string_view input) {
  require(agent::cpu_list(input).size() <= 65'536, "a list of CPUs is bounded");
}

void exporter_text(std::string_view input) {
  require(!(agent::parse_node_exporter(input).cpus < 1), "a host has a CPU, or an unknown number");
}

void json_text(std::string_view input) {
  const std::string written = Json::parse(input).dump();
  require(accepted([&] { return Json::parse(written); }).dump() == written, "written JSON reads as it was");
}

}  // namespace

void others(std::string_view input) {
  pick(input, {journal_row, replica_samples, network_list, uuid_text, extra_spec, iso_time, kernel_text, cpu_ranges,
               exporter_text, json_text});
}

}  // namespace berth::fuzz
