// A request's target: escapes, path, query string, and Placement's grammar in it. The first byte is the microversion.
#include "api/placement/filters.h"
#include "api/route.h"
#include "http/url.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

void check_escapes(std::string_view input, const Query& parameters) {
  require(percent_decode(percent_encode(input)) == input, "decoding undoes encoding");
  std::string written;
  for (const auto& [name, value] : parameters) written += percent_encode(name) + '=' + percent_encode(value) + '&';
  require(parse_query(written) == parameters, "a written query reads as it was");
}

void check_candidate_query(const Query& parameters, int version) {
  // A call must refer to a service, but reading its query never uses one.
  alignas(Service) static std::array<std::byte, sizeof(Service)> no_service;
  const Call call{.service = reinterpret_cast<Service&>(no_service), .version = version, .query = parameters};
  const auto groups = placement::read_candidate_query(call).request.groups;
  bool asks_for_something = false;
  for (const RequestGroup& group : groups) {
    require(std::ranges::count(groups, group.suffix, &RequestGroup::suffix) == 1, "suffixes differ");
    for (const Amount& wanted : group.resources) {
      require(wanted.amount > 0, "an amount is positive");
      require(std::ranges::count(group.resources, wanted.resource, &Amount::resource) == 1, "classes differ");
      asks_for_something = true;
    }
    require(version >= 22 || group.traits.none_of.empty(), "forbidden traits need 1.22");
    require(version >= 32 || group.aggregates.none_of.empty(), "forbidden aggregates need 1.32");
  }
  require(asks_for_something, "a query asks for resources");
}

}  // namespace

void query(std::string_view input) {
  if (input.empty()) return;
  const int version = static_cast<unsigned char>(input[0]) % (placement::kLatestVersion + 1);
  input.remove_prefix(1);
  std::vector<std::string> arguments;
  if (match_path("/a/{x}/b/{y}", take_until(input, '?'), &arguments))
    require(arguments.size() == 2 && !arguments[0].empty() && !arguments[1].empty(), "each placeholder has a value");
  const Query parameters = parse_query(input);
  check_escapes(input, parameters);
  check_candidate_query(parameters, version);
}

}  // namespace berth::fuzz
