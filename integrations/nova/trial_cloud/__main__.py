"""Runs a real Nova with berth as its Placement and forty made-up servers, until Ctrl-C."""
import argparse
import shlex
import signal
import sys

from trial_cloud import tenants
from trial_cloud.cloud import PACKAGE, TrialCloud


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/try-nova", description=__doc__)
    parser.add_argument("--berth", default=str(PACKAGE.parents[1] / "build/berth"), help="the program")
    args = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with TrialCloud(args.berth) as cloud:
        print("Starting PostgreSQL, RabbitMQ, Keystone, berth and Nova. This takes a minute or two.", flush=True)
        cloud.start()
        print("Booting forty servers.", flush=True)
        tenants.populate(cloud)
        tenants.send_usage(cloud)
        cloud.start_tool("sync")
        cloud.processes.require("sync")
        cloud.start_tool("sync", "--interval", 10)
        variables = {f"OS_{key.upper()}": value for key, value in cloud.login.items()}
        variables |= {"OS_IDENTITY_API_VERSION": "3", "BERTH_URL": cloud.url("berth")}
        script = cloud.folder / "env"
        script.touch(0o600)
        script.write_text("".join(f"export {key}={shlex.quote(value)}\n" for key, value in variables.items()) +
                          f"berth-nova-executor() {{ PYTHONPATH={shlex.quote(str(PACKAGE))} {sys.executable} -B "
                          f'-m berth_nova.executor --config-file {shlex.quote(str(cloud.config))} "$@"; }}\n')
        print(f"""The dashboard is at {cloud.url("berth")}/ui, and the logs are in {cloud.folder}. In another bash:

  source {script}
  openstack server list --long
  plan=$(curl -sS $BERTH_URL/v1/plans -d '{{"max_moves": 5}}' | jq -r .id)
  berth-nova-executor --plan $plan

Ctrl-C stops it all, and deletes the folder.""", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
