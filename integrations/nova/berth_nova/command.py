# mypy: disable-error-code="import"
"""What the package's commands share: reading nova.conf and the flags, and ending with one line on a failure."""
import sys
from typing import Any, Callable, Optional

from keystoneauth1 import exceptions
from oslo_config import cfg

from berth_nova import __version__, options
from berth_nova.client import BerthError

FAILURES = (BerthError, OSError, ValueError, KeyError, cfg.Error, exceptions.ClientException)
# A scheduler cannot wait, but a command can.
TIMEOUT_SECONDS = 60
LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"


def run(name: str, description: Optional[str], arguments: list[Any], work: Callable[[Any], None]) -> int:
    conf = cfg.ConfigOpts()
    conf.register_cli_opts(arguments)
    try:
        conf(sys.argv[1:], project="nova", prog=name, description=description, version=__version__)
        options.register(conf)
        conf.set_override("timeout", TIMEOUT_SECONDS, options.GROUP)
        work(conf)
    except FAILURES as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    return 0
