// Lists of nodes and workloads, filtered and sorted as the query asks.
#pragma once

#include "api/call.h"

namespace berth {

inline constexpr std::string_view kNodeListParameters = "limit,marker,zone,label,name,sort";

// In any letter case.
bool has_part(std::string_view name, std::string_view lower_case_part);

// By the parameters name, class, project, group, zone and label.
std::function<bool(const Consumer&)> workload_test(Call& call);

Response listed_nodes(Call& call, const std::function<void(JsonWriter&, const Node&)>& write);
Response listed_workloads(Call& call, const std::function<void(JsonWriter&, const Consumer&)>& write);

}  // namespace berth
