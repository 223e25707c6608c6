# mypy: disable-error-code="import"
"""Starts and stops the trial cloud: PostgreSQL, RabbitMQ, Keystone, Placement, Nova with its computes, and berth."""
import base64
import os
import secrets
import shutil
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Optional

from keystoneauth1 import identity, session

from trial_cloud import settings, stand_ins
from trial_cloud.processes import Processes, free_ports

PACKAGE = Path(__file__).resolve().parents[1]
LAUNCH = (sys.executable, "-B", Path(__file__).resolve().with_name("launch.py"))
RABBIT = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
DATABASES = ("keystone", "nova", "nova_api", "nova_cell0", "placement")
DOMAIN = ".cloud.test"


class TrialCloud(ExitStack):
    """Everything listens on 127.0.0.1, and lives in one temporary folder."""

    def __init__(self, berth: str, hosts: int = 5, replaces_placement: bool = False) -> None:
        super().__init__()
        self._program = berth
        self._replaces_placement = replaces_placement
        self.hosts = [f"host{at}" for at in range(1, hosts + 1)]
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="berth-cloud-")))
        self.processes = Processes(self.folder)
        self.callback(self.processes.close)
        self.ports = free_ports(["postgres", "rabbit", "erlang", "epmd", "keystone", "nova", "berth", "stand-ins",
                                 "placement"])
        if replaces_placement:
            self.ports["placement"] = self.ports["berth"]
        self._password = secrets.token_hex(12)
        self.login = settings.login(self.ports, self._password)
        self.config = self.folder / "nova.conf"
        self._session = session.Session(
            identity.Password(**{key: value for key, value in self.login.items() if key != "auth_type"}), timeout=120)

    def url(self, service: str) -> str:
        return f"http://127.0.0.1:{self.ports[service]}"

    def call(self, service: str, method: str, path: str, body: Optional[object] = None) -> Any:
        """As the admin. The service is `nova`, `keystone`, `placement` or `berth`."""
        prefix = {"nova": "/v2.1", "keystone": "/v3"}.get(service, "")
        reply = self._session.request(self.url(service) + prefix + path, method, json=body, raise_exc=False,
                                      headers={"OpenStack-API-Version": "compute 2.74, placement 1.28"})
        if reply.status_code >= 300:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text[:1000]}")
        return reply.json() if reply.content else None

    def start(self) -> None:
        self.folder.chmod(0o711)
        settings.write_ini(self.config, settings.nova(self.folder, self.ports, self._password))
        (self.folder / "api-paste.ini").write_text(settings.PASTE)
        stand_in = self.enter_context(stand_ins.make_server(self.ports["stand-ins"]))
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        self.callback(stand_in.shutdown)
        self._start_rabbit()
        self._start_postgres()
        self.start_nova("databases", "schema")
        self._start_keystone()
        self.run_berth("off") if self._replaces_placement else self._start_placement()
        self.processes.require("databases")
        self.processes.wait_for_port(self.ports["rabbit"], "RabbitMQ")
        for program in ("conductor", "scheduler", "api_os_compute"):
            self.start_nova(program, program)
        for host in self.hosts:
            settings.write_ini(self.folder / f"{host}.conf", {"DEFAULT": {"host": host}})
            self.start_nova(host, "compute", "--config-file", f"{host}.conf")
        self.processes.wait_for_port(self.ports["nova"], "Nova's API")
        self.processes.wait_until(lambda: len(self.call(
            "placement", "GET", "/resource_providers?required=COMPUTE_NET_ATTACH_INTERFACE")["resource_providers"]
        ) == len(self.hosts), "the computes")
        self.manage("cell_v2", "discover_hosts")

    def run_berth(self, executor_mode: str, interval: float = 10) -> None:
        """Kills the one that runs, if one does."""
        if self.processes.is_running("berth"):
            self.processes.kill("berth")
        sections: dict[str, dict[str, object]] = {
            "nova": {**self.login, "interval": interval, "instance_sync_interval": settings.INSTANCE_SYNC_SECONDS},
            "executor": {"mode": executor_mode, "poll_interval": 1}}
        if not self._replaces_placement:
            sections["mirror"] = {"placement_url": self.url("placement"), "interval": interval}
        settings.write_ini(self.folder / "berth.conf", sections)
        self.processes.start("berth", self._program, "serve", "--listen", f"127.0.0.1:{self.ports['berth']}",
                             "--config", "berth.conf")
        self.processes.wait_for_port(self.ports["berth"], "berth")

    def _start_placement(self) -> None:
        settings.write_ini(self.folder / "placement.conf", settings.placement(self.ports, self._password))
        self.processes.start("placement", *LAUNCH, "placement", self.ports["placement"],
                             environment={"OS_PLACEMENT_CONFIG_DIR": str(self.folder)})
        self.processes.wait_for_port(self.ports["placement"], "Placement")

    def start_nova(self, name: str, program: str, *arguments: object) -> None:
        self.processes.start(name, *LAUNCH, program, "--config-file", self.config, *arguments)

    def manage(self, *arguments: object) -> None:
        self.start_nova("nova-manage", "manage", *arguments)
        self.processes.require("nova-manage")

    def _start_rabbit(self) -> None:
        home = self.folder / "rabbit"
        home.mkdir(mode=0o700)
        (home / "rabbitmq.conf").write_text(
            f"listeners.tcp.default = 127.0.0.1:{self.ports['rabbit']}\ndistribution.listener.interface = 127.0.0.1\n"
            f"default_user = trial\ndefault_pass = {self._password}\n")
        erlang = {"HOME": str(home), "ERL_EPMD_ADDRESS": "127.0.0.1", "ERL_EPMD_PORT": str(self.ports["epmd"])}
        self.processes.start("epmd", "epmd", environment=erlang)
        self.processes.wait_for_port(self.ports["epmd"], "epmd")
        self.processes.start("rabbit", RABBIT, environment=erlang | {
            "RABBITMQ_NODENAME": "trial@localhost", "RABBITMQ_DIST_PORT": str(self.ports["erlang"]),
            "RABBITMQ_CONFIG_FILE": str(home / "rabbitmq.conf"), "RABBITMQ_MNESIA_BASE": str(home),
            "RABBITMQ_LOG_BASE": str(home), "RABBITMQ_ENABLED_PLUGINS_FILE": str(home / "plugins"),
            "RABBITMQ_CONF_ENV_FILE": str(home / "none"),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}"})

    def _start_postgres(self) -> None:
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
        user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        home = self.folder / "postgres"
        home.mkdir(mode=0o700)
        (home / "password").write_text(self._password)
        if user:
            shutil.chown(home, user)
        self.processes.run("initdb", programs / "initdb", "-D", home / "data", "-U", "trial", "-A", "password", "-E",
                           "UTF8", "--no-locale", "--pwfile", home / "password", "--no-sync", user=user)
        self.processes.start("postgres", programs / "postgres", "-D", home / "data", "-F", "-h", "127.0.0.1", "-k", "",
                             "-p", self.ports["postgres"], "-c", "timezone=UTC", user=user)
        self.processes.wait_until(lambda: "ready to accept" in self.processes.log("postgres"), "PostgreSQL")
        self.processes.run("psql", programs / "psql", settings.database_url(self.ports, self._password, "postgres"),
                           *(f"-cCREATE DATABASE {name}" for name in DATABASES))

    def _start_keystone(self) -> None:
        config = self.folder / "keystone.conf"
        settings.write_ini(config, settings.keystone(self.folder, self.ports, self._password))
        (self.folder / "keys").mkdir(mode=0o700)
        (self.folder / "keys/0").write_bytes(base64.urlsafe_b64encode(os.urandom(32)))
        manage = ("keystone-manage", "keystone-manage", "--config-file", config)
        self.processes.run(*manage, "db_sync")
        self.processes.run(*manage, "bootstrap", "--bootstrap-password", self._password, "--bootstrap-public-url",
                           self.login["auth_url"])
        self.processes.start("keystone", *LAUNCH, "keystone", self.ports["keystone"], config)
        self.processes.wait_for_port(self.ports["keystone"], "Keystone")
        for kind, url in (("compute", self.url("nova") + "/v2.1"), ("placement", self.url("placement")),
                          ("image", self.url("stand-ins")), ("network", self.url("stand-ins"))):
            service = self.call("keystone", "POST", "/services", {"service": {"type": kind, "name": kind}})["service"]
            self.call("keystone", "POST", "/endpoints",
                      {"endpoint": {"service_id": service["id"], "interface": "public", "url": url}})
        self._session.invalidate()
