"""A real Nova cloud on loopback, with berth as its Placement and made-up hypervisors. It is not installed."""
