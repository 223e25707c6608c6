// The flags and the steps that many of the client's commands share.
#pragma once

#include "base/json_writer.h"
#include "cli/client/remote.h"

namespace berth::cli {

struct ClientFlag {
  const char* name;  // Without dashes it is a placeholder, which is required.
  const char* type;  // Null if it takes no value.
  const char* help;
};

inline constexpr ClientFlag kNameArgument{"NAME", "TEXT", "Its name or UUID"};
inline constexpr ClientFlag kZoneFlag{"--zone", "ZONE", "Only in this zone"};
inline constexpr ClientFlag kOnlyProjectFlag{"--project", "NAME", "Only this project's"};
inline constexpr ClientFlag kLimitFlag{"--limit", "N", "Only so many"};
inline constexpr ClientFlag kResourceFlag{"--resource", "CLASS=N", "Such as VCPU=4; give one for each class"};
inline constexpr ClientFlag kClassFlag{"--class", "CLASS", "The workload's class"};
inline constexpr ClientFlag kProjectFlag{"--project", "NAME", "The workload's owner"};
inline constexpr ClientFlag kSurviveFlag{"--survive", "SCOPE",
                                         "The failure to keep room for: node (default), zone, a label or none"};
inline constexpr ClientFlag kRetryFlag{"--retry", nullptr, "Try again the moves that have failed lately"};
inline constexpr ClientFlag kChainFlag{"--chain", "NAME", "The chain that decides"};

// Calls berth, and prints the fields of its reply.
ClientStatus show(Remote& remote, const std::string& method, const std::string& target, std::string body = {});
ClientStatus show_rows(const Remote& remote, const Json::Array& rows, std::string_view columns);

// The flags that were given, as fields.
void write_flags(JsonWriter& out, const Remote& remote, std::string_view texts, std::string_view numbers = {});
// A workload's size, class, zone and project.
void write_shape(JsonWriter& out, const Remote& remote);

}  // namespace berth::cli
