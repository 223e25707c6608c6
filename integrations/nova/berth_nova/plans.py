"""Carries out plans, wave by wave. All that a restart needs is in the moves' states, which berth keeps."""
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from operator import itemgetter
from typing import Any

from berth_nova.client import BerthError, Client
from berth_nova.cloud import Cloud
from berth_nova.migration import ASKED, LOG, Migration, patiently

# The detail of a taken plan's last waiting move.
QUEUED = "queued by the executor"
# These are needed wherever the other workloads are.
FORCED = ("drain", "evacuate", "rule")


class PlanRunner:
    def __init__(self, conf: Any) -> None:
        self._conf = conf
        self._berth = Client(conf)
        self._cloud = Cloud(self._berth, conf.region)

    def fetch(self, plan_id: str) -> Any:
        return self._berth.call("GET", "/v1/plans/" + plan_id)

    def unfinished(self) -> list[Any]:
        """The plans that an executor took, and was stopped in."""
        plans = patiently(self._conf, lambda: list(self._berth.each("plans")))
        return [plan for plan in plans
                if any(move.get("detail", "").startswith((QUEUED, ASKED)) for move in plan["moves"])]

    def mark(self, plan: Any, detail: str = QUEUED) -> None:
        for move in [move for move in plan["moves"] if move["state"] == "waiting"][-1:]:
            self._migration(plan, move).report("waiting", detail)

    def run(self, plan: Any) -> None:
        """Raises BerthError unless every move is done in the end."""
        if not self._is_stopped():
            for node in plan.get("drained", []):
                self._disable(node, plan)
        with ThreadPoolExecutor(self._conf.parallel) as pool:
            for _, wave in groupby(plan["moves"], itemgetter("wave")):
                list(pool.map(lambda move: self._run_move(plan, move), list(wave)))
        states = [move["state"] for move in plan["moves"]]
        if "waiting" in states:
            self.mark(plan, "")
            raise BerthError("the stop switch is thrown")
        if states.count("done") < len(states):
            raise BerthError(f"of {len(states)} moves, {states.count('failed')} failed and "
                             f"{states.count('skipped')} were skipped")

    def _migration(self, plan: Any, move: Any) -> Migration:
        return Migration(self._conf, self._berth, self._cloud, plan, move)

    def _is_stopped(self) -> bool:
        return not patiently(self._conf, lambda: self._berth.call("GET", "/v1/rebalancer"))["enabled"]

    def _disable(self, node: str, plan: Any) -> None:
        """nova-compute would open the node again in berth, if its service stayed enabled."""
        is_under_way = any(move["state"] in ("waiting", "running") for move in plan["moves"]) or not plan["moves"]
        if is_under_way and (host := patiently(self._conf, lambda: self._cloud.host_of(node))):
            LOG.info("disabling nova-compute on %r", host)
            patiently(self._conf, lambda: self._cloud.disable(host, "drained by berth's plan " + plan["id"]))

    def _run_move(self, plan: Any, move: Any) -> None:
        if move["state"] != "running" and (move["state"] != "waiting" or self._is_stopped()):
            return
        stayed = [other["workload"] for other in plan["moves"] if other["wave"] < move["wave"] and
                  other["from"] == move["to"] and other["state"] in ("failed", "skipped")]
        if stayed and move["state"] == "waiting" and move["why"] not in FORCED:
            self._migration(plan, move).report("skipped", f"{stayed[0]} has not left its target")
        else:
            self._migration(plan, move).run()
