# mypy: disable-error-code="import"
"""Runs one of Debian's OpenStack programs: `launch.py PROGRAM ARGUMENT...`."""
import importlib
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any


def add_driver() -> None:
    """Nova's fake driver, but the size of a small host, named by an FQDN, and with migrations that take a moment."""
    from nova.compute import power_state
    from nova.virt import fake

    aborted: set[str] = set()

    class TrialDriver(fake.FakeDriver):  # type: ignore[misc]
        vcpus = 8
        memory_mb = 65536
        local_gb = 1000

        def init_host(self, host: str) -> None:
            super().init_host(host)
            self._set_nodes([host + ".cloud.test"])

        def live_migration(self, context: Any, instance: Any, dest: str, post_method: Any, recover_method: Any,
                           block_migration: bool = False, migrate_data: Any = None) -> None:
            time.sleep(0.5)
            fate = instance.metadata.get("migration")
            while fate == "hangs" and instance.uuid not in aborted:
                time.sleep(0.2)
            aborted.discard(instance.uuid)
            if fate:
                recover_method(context, instance, dest, migrate_data,
                               migration_status="cancelled" if fate == "hangs" else "failed")
                return
            self.destroy(context, instance, None)
            post_method(context, instance, dest, block_migration, migrate_data)

        def live_migration_abort(self, instance: Any) -> None:
            aborted.add(instance.uuid)

        def post_live_migration_at_destination(self, context: Any, instance: Any, *_: Any, **__: Any) -> None:
            self.spawn(context, instance, None, None, None, None, power_on=instance.power_state == power_state.RUNNING)

    fake.TrialDriver = TrialDriver


def serve(port: int, application: Any) -> None:
    from socketserver import ThreadingMixIn
    from wsgiref import simple_server

    class Server(ThreadingMixIn, simple_server.WSGIServer):
        request_queue_size = 128

    class Handler(simple_server.WSGIRequestHandler):
        def log_request(self, *_: Any, **__: Any) -> None:
            sys.stderr.write(f"{self.command} {self.path} by {self.headers['user-agent']}\n")

    simple_server.make_server("127.0.0.1", port, application, Server, Handler).serve_forever()


def create_schema(manage: Any, start: list[str]) -> None:
    """Four commands of nova-manage in one process, as each takes seconds to load."""
    for step in ("api_db sync", "cell_v2 map_cell0", "cell_v2 create_cell", "db sync"):
        if os.fork() == 0:
            sys.argv[:] = start + step.split()
            os._exit(manage.main() or 0)
        if os.wait()[1] != 0:
            sys.exit(f"nova-manage {step} failed")
    sys.exit()


def main() -> None:
    warnings.simplefilter("ignore")
    sys.path[0] = str(Path(__file__).parents[1])
    program = sys.argv.pop(1)
    if program == "keystone":
        port, config = int(sys.argv.pop(1)), sys.argv.pop(1)
        core = importlib.import_module("keystone.server.flask.core")
        serve(port, core.initialize_application(name="public", config_files=[config]))
    if program == "placement":
        serve(int(sys.argv.pop(1)), importlib.import_module("placement.wsgi").init_application())
    os.environ["EVENTLET_NO_GREENDNS"] = "yes"
    importlib.import_module("nova.monkey_patch")
    # Nova would otherwise look for the outward route, for the default of `my_ip`.
    setattr(importlib.import_module("oslo_utils.netutils"), "get_my_ipv4", lambda: "127.0.0.1")
    command = importlib.import_module("nova.cmd." + program.replace("schema", "manage"))
    if program == "schema":
        create_schema(command, sys.argv[:])
    if program == "compute":
        importlib.import_module("nova.objects").register_all()
        add_driver()
    sys.exit(command.main())


if __name__ == "__main__":
    main()
