"""Runs a program without root's rights: as `nobody` if the tests run as root, or else as the tests' own user."""
import os
import pwd

NOBODY = pwd.getpwnam("nobody")
# Arguments for `subprocess`.
AS_USER = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}


def give_to_user(path):
    if AS_USER:
        os.chown(path, NOBODY.pw_uid, NOBODY.pw_gid)
    return path
