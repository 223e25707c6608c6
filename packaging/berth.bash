# shellcheck shell=bash
eval "$(berth completion)"
