# mypy: disable-error-code="import"
"""The [berth] group of nova.conf."""
from typing import Any, Optional

from keystoneauth1 import loading
from oslo_config import cfg

GROUP = "berth"

OPTIONS = [
    cfg.URIOpt("url", schemes=["http", "https"], help="Where berth is served, without /v1. Required."),
    cfg.StrOpt("token", secret=True, help="A berth token. For Keystone, set auth_type and its options instead."),
    cfg.FloatOpt("timeout", default=2.0, min=0.001,
                 help="Seconds to wait for a ranking, login included, before Nova goes by its own order."),
    cfg.StrOpt("chain", default="default", help="The berth chain that ranks the hosts."),
    cfg.FloatOpt("weight_multiplier", default=10.0,
                 help="The weight of one unit of cost. At 10, a run 10% longer counts as one of Nova's weighers does."),
    cfg.StrOpt("class_hint", default="berth:class",
               help="The scheduler hint that gives the class if the flavor does not. Empty: tenants have no say."),
    cfg.StrOpt("cafile", help="The certificates to trust, in PEM. By default, the system's."),
    cfg.StrOpt("certfile", help="A client certificate, in PEM."),
    cfg.StrOpt("keyfile", help="The key of the client certificate, if certfile does not hold it."),
]


def register(conf: Any) -> None:
    conf.register_opts(OPTIONS, group=GROUP)
    loading.register_auth_conf_options(conf, GROUP)


def load_login(conf: Any) -> Optional[Any]:
    """As keystoneauth's own loader, which fails on a plugin that has an option of [berth]'s, such as `token`."""
    group = conf[GROUP].auth_section or GROUP
    conf.register_opts(loading.get_auth_common_conf_options(), group=group)
    if not conf[group].auth_type:
        return None
    taken = {option.dest for option in OPTIONS} if group == GROUP else set()
    plugin = loading.get_plugin_loader(conf[group].auth_type)
    conf.register_opts([each for each in loading.get_auth_plugin_conf_options(plugin) if each.dest not in taken], group)
    return plugin.load_from_options_getter(lambda option: conf[group][option.dest])


def list_opts() -> list[tuple[str, list[Any]]]:
    """For oslo-config-generator."""
    return [(GROUP, OPTIONS + loading.get_auth_common_conf_options())]
