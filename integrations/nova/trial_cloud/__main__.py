"""Runs a real Nova with forty made-up servers, and a berth that follows it, until Ctrl-C."""
import argparse
import shlex
import signal
import sys

from trial_cloud import tenants
from trial_cloud.cloud import PACKAGE, TrialCloud


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/try-nova", description=__doc__)
    parser.add_argument("--berth", default=str(PACKAGE.parents[1] / "build/berth"), help="the program")
    parser.add_argument("--replace-placement", action="store_true", help="make berth the Placement, not its mirror")
    args = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    with TrialCloud(args.berth, replaces_placement=args.replace_placement) as cloud:
        print("Starting PostgreSQL, RabbitMQ, Keystone, Placement and Nova. This takes a minute or two.", flush=True)
        cloud.start()
        print("Booting forty servers.", flush=True)
        tenants.populate(cloud)
        cloud.run_berth("approved")
        cloud.call("berth", "POST", "/v1/cloud/sync")
        tenants.send_usage(cloud)
        variables = {f"OS_{key.upper()}": value for key, value in cloud.login.items()}
        variables |= {"OS_IDENTITY_API_VERSION": "3", "BERTH_URL": cloud.url("berth")}
        script = cloud.folder / "env"
        script.touch(0o600)
        script.write_text("".join(f"export {key}={shlex.quote(value)}\n" for key, value in variables.items()))
        print(f"""The dashboard is at {cloud.url("berth")}/ui, and the logs are in {cloud.folder}. In another bash:

  source {script}
  openstack server list --long
  {args.berth} plan create --max-moves 5
  {args.berth} plan approve last
  {args.berth} plan wait last

Ctrl-C stops it all, and deletes the folder.""", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
