// The handlers of berth's own routes: each parses, calls the service, and renders.
#pragma once

#include "api/route.h"

namespace berth::v1 {

// Parts of the table of routes. routes.cpp has the first; each other stands in the file of its name, with its handlers.
std::vector<Route> ledger_routes();
std::vector<Route> telemetry_routes();
std::vector<Route> demand_routes();
std::vector<Route> model_routes();
std::vector<Route> agent_routes();
std::vector<Route> iada_routes();
std::vector<Route> ts_dtw_routes();
std::vector<Route> qoe_routes();
std::vector<Route> capacity_routes();
std::vector<Route> reservation_routes();
std::vector<Route> maintenance_routes();
std::vector<Route> event_routes();

Outcome health(Call& call);
Outcome metrics(Call& call);
Outcome openapi(Call& call);
Outcome list_chains(Call& call);
Outcome get_caller(Call& call);
Outcome get_shadow(Call& call);
Outcome post_audit(Call& call);

Outcome list_nodes(Call& call);
Outcome post_nodes(Call& call);
Outcome patch_nodes(Call& call);
Outcome get_node(Call& call);
Outcome put_node(Call& call);
Outcome patch_node(Call& call);
Outcome delete_node(Call& call);

Outcome list_matrices(Call& call);
Outcome get_matrix(Call& call);
Outcome put_matrix(Call& call);
Outcome delete_matrix(Call& call);
Outcome post_observations(Call& call);

Outcome list_classes(Call& call);
Outcome get_class(Call& call);
Outcome put_class(Call& call);
Outcome delete_class(Call& call);

Outcome list_aggregates(Call& call);
Outcome get_aggregate(Call& call);
Outcome put_aggregate(Call& call);
Outcome delete_aggregate(Call& call);

Outcome post_schedule(Call& call);
Outcome post_batch(Call& call);
Outcome post_rank(Call& call);

Outcome list_decisions(Call& call);
Outcome get_decision(Call& call);

Outcome list_workloads(Call& call);
Outcome post_workloads(Call& call);
Outcome get_workload(Call& call);
Outcome put_workload(Call& call);
Outcome patch_workload(Call& call);
Outcome delete_workload(Call& call);

Outcome post_move(Call& call);
Outcome post_move_confirmation(Call& call);
Outcome delete_move(Call& call);
Outcome post_plan(Call& call);
Outcome list_plans(Call& call);
Outcome get_plan(Call& call);
Outcome post_plan_application(Call& call);
Outcome post_plan_cancellation(Call& call);
Outcome post_plan_undoing(Call& call);
Outcome put_move_state(Call& call);
Outcome post_drain(Call& call);
Outcome delete_drain(Call& call);
Outcome get_rebalancer(Call& call);
Outcome put_rebalancer(Call& call);
Outcome post_trigger(Call& call);

}  // namespace berth::v1
