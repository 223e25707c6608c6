"""berth for Nova's scheduler. `berth_nova.scheduler` has the filter and the weigher."""
__version__ = "0.1.0"
