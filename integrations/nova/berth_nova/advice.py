"""What berth said of the hosts offered for one instance."""
import math
import statistics
from dataclasses import dataclass, field
from typing import Any

# Placement found room on every host offered, and it saw the whole request. So these are no reason to drop a host.
INCONCLUSIVE = ("unknown", "resource_fit", "capacity")
# How much worse than the dearest host a refused one is, where no filter has dropped it.
REFUSAL_COST = 1.0


@dataclass(frozen=True)
class Advice:
    """Hosts go by their provider's UUID. Empty advice changes nothing."""
    costs: dict[str, float] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_ranking(cls, ranking: Any) -> "Advice":
        costs = {entry["node"]: float(entry["cost"]) for entry in ranking["nodes"]}
        if not all(map(math.isfinite, costs.values())):
            raise ValueError("a cost is not finite")
        refused = {host: why for host, why in ranking["rejected"].items() if why.partition(":")[0] not in INCONCLUSIVE}
        return cls(costs, refused)

    def penalties(self, hosts: list[str]) -> list[float]:
        """Each host's cost above the cheapest. One that berth could not judge gets the median."""
        known = list(self.costs.values()) or [0.0]
        cheapest, usual, barred = min(known), statistics.median(known), max(known) + REFUSAL_COST
        return [self.costs.get(host, barred if host in self.refused else usual) - cheapest for host in hosts]
