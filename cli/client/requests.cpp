#include "cli/client/requests.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/client/output.h"

namespace berth::cli {

ClientStatus show(Remote& remote, const std::string& method, const std::string& target, std::string body) {
  if (const Json reply = remote.call(method, target, std::move(body)); !reply.is_null())
    print_fields(reply, remote.format());
  return kDone;
}

ClientStatus show_rows(const Remote& remote, const Json::Array& rows, std::string_view columns) {
  print_rows(rows, columns, remote.format());
  return kDone;
}

void write_flags(JsonWriter& out, const Remote& remote, std::string_view texts, std::string_view numbers) {
  for (const std::string& flag : split_list(fmt::format("{},{}", texts, numbers))) {
    const std::string value = remote.value("--" + flag);
    const std::string key = join(split_list(flag, "-"), "_");
    const auto number = std::ranges::count(split_list(numbers), flag) > 0 ? parse_number(value) : std::nullopt;
    if (!value.empty()) number ? out.field(key, *number) : out.field(key, value);
  }
}

void write_shape(JsonWriter& out, const Remote& remote) {
  if (remote.values("--resource").empty()) invalid("give its size, as in --resource VCPU=4 --resource MEMORY_MB=8192");
  out.object("resources", [&] {
    for (const std::string& each : remote.values("--resource")) {
      const std::size_t mark = each.find('=');
      const auto amount = mark != std::string::npos ? parse_integer(each.substr(mark + 1)) : std::nullopt;
      if (!amount) invalid("--resource: {} is not like VCPU=4", quote(each));
      out.field(upper(each.substr(0, mark)), *amount);
    }
  });
  write_flags(out, remote, "class,zone,project");
}

}  // namespace berth::cli
