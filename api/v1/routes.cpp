#include "api/external/handlers.h"
#include "api/v1/handlers.h"
#include "api/v1/listing.h"

namespace berth::v1 {

std::vector<Route> ledger_routes() {
  using enum Access;
  using enum Load;
  constexpr std::string_view kDeciding = "chain,dry_run,explain";
  constexpr std::string_view kPaging = "limit,marker";
  // clang-format off
  return {
    {"POST", "/v1/schedule", post_schedule, kSchedule, kQuick,
     "Choose a node for a workload, and claim it", "chain,dry_run,explain,preempt", "Workload", "Placement", 201},
    {"POST", "/v1/schedule/batch", post_batch, kSchedule, kBulk,
     "Place several workloads jointly, all or none", kDeciding, "Batch", "Placements", 201},
    {"POST", "/v1/rank", post_rank, kSchedule, kBulk,
     "Rank nodes for a workload, claiming nothing", kDeciding, "RankRequest", "Ranking"},
    {"GET", "/v1/decisions", list_decisions, kRead, kSlow,
     "List recent decisions and refusals, newest first", "limit,marker,outcome,dry_run,name", "", "DecisionList"},
    {"GET", "/v1/decisions/{request_id}", get_decision, kRead, kSlow,
     "Explain a recent decision or refusal", "", "", "Decision"},

    {"GET", "/v1/workloads", list_workloads, kRead, kSlow,
     "List workloads", "limit,marker,node,class,project,zone,label,name,sort", "", "WorkloadList"},
    {"POST", "/v1/workloads", post_workloads, kSchedule, kBulk,
     "Record many workloads that already run, all or none", "replace,sheet", "WorkloadUpload or CSV", "WorkloadCounts", 201},
    {"GET", "/v1/workloads/{name}", get_workload, kRead, kQuick, "Show a workload", "", "", "RunningWorkload"},
    {"PUT", "/v1/workloads/{name}", put_workload, kSchedule, kQuick,
     "Record a workload that already runs", "", "RunningWorkload", "RunningWorkload", 201},
    {"PATCH", "/v1/workloads/{name}", patch_workload, kSchedule, kQuick,
     "Change some of a workload's fields", "", "RunningWorkload", "RunningWorkload"},
    {"DELETE", "/v1/workloads/{name}", delete_workload, kSchedule, kQuick, "Release a workload's claim", "", "", "", 204},

    {"POST", "/v1/workloads/{name}/move", post_move, kSchedule, kQuick,
     "Begin a move or a resize, holding both ends", kDeciding, "MoveRequest", "Move", 201},
    {"POST", "/v1/workloads/{name}/move/confirm", post_move_confirmation, kSchedule, kQuick,
     "End a move at its target", "", "", "RunningWorkload"},
    {"DELETE", "/v1/workloads/{name}/move", delete_move, kSchedule, kQuick, "Undo a move", "", "", "", 204},
    {"POST", "/v1/plans", post_plan, kSchedule, kSlow,
     "Plan moves towards a goal", "chain", "PlanRequest", "Plan", 201},
    {"GET", "/v1/plans", list_plans, kRead, kSlow, "List recent plans, oldest first", kPaging, "", "PlanList"},
    {"GET", "/v1/plans/{id}", get_plan, kRead, kSlow, "Show a plan, its moves' states and its outcome", "", "", "Plan"},
    {"POST", "/v1/plans/{id}/apply", post_plan_application, kSchedule, kSlow,
     "Record a plan's moves as done", "skip_stale,force", "", "Plan"},
    {"POST", "/v1/plans/{id}/cancel", post_plan_cancellation, kSchedule, kSlow, "Start no more of a plan's moves", "", "", "Plan"},
    {"POST", "/v1/plans/{id}/undo", post_plan_undoing, kSchedule, kSlow, "Plan to take a plan's moves back", "", "", "Plan", 201},
    {"PUT", "/v1/plans/{id}/moves/{workload}", put_move_state, kSchedule, kQuick,
     "Report how far a planned move has come", "", "MoveState", "", 204},
    {"POST", "/v1/nodes/{name}/drain", post_drain, kAdmin, kSlow,
     "Close a node, and plan to empty it", "chain", "DrainRequest", "Plan", 201},
    {"DELETE", "/v1/nodes/{name}/drain", delete_drain, kAdmin, kQuick, "Call a drain off, and open the node", "", "", "", 204},
    {"GET", "/v1/rebalancer", get_rebalancer, kRead, kQuick, "Show the rebalancer's state", "", "", "Rebalancer"},
    {"PUT", "/v1/rebalancer", put_rebalancer, kAdmin, kQuick, "Stop or start it", "", "Rebalancer", "Rebalancer"},
    {"POST", "/v1/rebalancer/trigger", post_trigger, kSchedule, kQuick, "Ask it for a plan soon", "", "", "", 202},

    {"GET", "/v1/nodes", list_nodes, kRead, kSlow, "List nodes", kNodeListParameters, "", "NodeList"},
    {"POST", "/v1/nodes", post_nodes, kAdmin, kBulk,
     "Create or replace many nodes, all or none", "sheet", "NodeList or CSV", "NodeCounts", 201},
    {"PATCH", "/v1/nodes", patch_nodes, kAdmin, kBulk,
     "The same, but a node keeps what the body does not mention", "sheet", "NodeList or CSV", "NodeCounts", 201},
    {"GET", "/v1/nodes/{name}", get_node, kRead, kQuick, "Show a node", "", "", "Node"},
    {"PUT", "/v1/nodes/{name}", put_node, kAdmin, kQuick, "Create or replace a node", "", "Node", "Node", 201},
    {"PATCH", "/v1/nodes/{name}", patch_node, kAdmin, kQuick, "Change some of a node's fields", "", "Node", "Node"},
    {"DELETE", "/v1/nodes/{name}", delete_node, kAdmin, kQuick, "Remove an empty node", "", "", "", 204},

    {"GET", "/v1/matrices", list_matrices, kRead, kQuick, "List the slowdown matrices", kPaging, "", "MatrixList"},
    {"GET", "/v1/matrices/{node_type}", get_matrix, kRead, kSlow,
     "Show a matrix, with its estimates", "format", "", "Matrix or CSV"},
    {"PUT", "/v1/matrices/{node_type}", put_matrix, kAdmin, kBulk,
     "Replace a matrix", "neighbour_vcpus", "Matrix or CSV", "MatrixSummary", 201},
    {"DELETE", "/v1/matrices/{node_type}", delete_matrix, kAdmin, kQuick, "Remove a matrix", "", "", "", 204},
    {"POST", "/v1/observations", post_observations, kObserve, kSlow,
     "Learn from slowdowns that were seen", "wait", "Observations or CSV", "ObservationCounts", 202},

    {"GET", "/v1/classes", list_classes, kRead, kSlow, "List the declared classes", kPaging, "", "ClassList"},
    {"GET", "/v1/classes/{name}", get_class, kRead, kQuick, "Show a class", "", "", "Class"},
    {"PUT", "/v1/classes/{name}", put_class, kAdmin, kQuick, "Declare a class's levels and QoE", "", "Class", "Class", 201},
    {"DELETE", "/v1/classes/{name}", delete_class, kAdmin, kQuick, "Remove a class's entry", "", "", "", 204},

    {"POST", "/v1/audit", post_audit, kAdmin, kBulk,
     "List allocations whose consumers are gone", "", "AuditRequest", "Audit"},
    {"GET", "/v1/shadow", get_shadow, kAdmin, kQuick,
     "Show where berth differs from the old Placement", "", "", "Shadow"},
    {"GET", "/v1/aggregates", list_aggregates, kRead, kSlow, "List aggregates", kPaging, "", "AggregateList"},
    {"GET", "/v1/aggregates/{uuid}", get_aggregate, kRead, kQuick, "Show an aggregate's metadata", "", "", "Aggregate"},
    {"PUT", "/v1/aggregates/{uuid}", put_aggregate, kAdmin, kQuick,
     "Replace an aggregate's metadata", "", "Aggregate", "Aggregate", 201},
    {"DELETE", "/v1/aggregates/{uuid}", delete_aggregate, kAdmin, kQuick,
     "Clear an aggregate's metadata", "", "", "", 204},

    {"POST", "/scheduler/nova/external", external::post_nova, kExternal, kSlow,
     "Reorder and drop the hosts that Nova has weighed", "chain,multiplier", "NovaRequest", "NovaHosts"},

    {"GET", "/v1/caller", get_caller, kRead, kQuick, "Show the token's roles", "", "", "Caller"},
    {"GET", "/v1/chains", list_chains, kRead, kQuick, "List the chains in force", "", "", "ChainList"},
    {"GET", "/v1/openapi.json", openapi, kRead, kSlow, "This document"},
    {"GET", "/metrics", metrics, kRead, kSlow, "Metrics, in Prometheus's text format", "by"},
    {"GET", "/healthz", health, kPublic, kQuick, "200 while the ledger takes writes, else 503"},
  };
  // clang-format on
}

}  // namespace berth::v1
