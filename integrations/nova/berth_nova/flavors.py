"""What a flavor's extra specs say to berth."""
import logging

from berth_nova.names import is_entry

LOG = logging.getLogger(__name__)

MOST_PROPERTIES = 256
LIMITS = {"max_slowdown": (1.0, 1e6), "min_qoe": (0.0, 1e9)}


def properties(extra_specs: dict[str, str]) -> dict[str, str]:
    return dict([(key, value) for key, value in extra_specs.items() if is_entry(key, value)][:MOST_PROPERTIES])


def limits(extra_specs: dict[str, str]) -> dict[str, float]:
    found = {}
    for name, (lowest, highest) in LIMITS.items():
        text = extra_specs.get("berth:" + name)
        if text is None:
            continue
        try:
            limit = float(text)
        except ValueError:
            limit = -1
        if lowest <= limit <= highest:
            found[name] = limit
        else:
            LOG.warning("Ignoring berth:%s=%r, which is not a number from %g to %g", name, text, lowest, highest)
    return found
