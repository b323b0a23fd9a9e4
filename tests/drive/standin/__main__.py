"""Serves as Google Drive until stdin closes, after printing its port.

Each line `switch=value` on stdin is answered with `ok` or `error: ...`, and the line `counters`
with JSON. The port also takes plain HTTP: /control/set?switch=value, /control/counters,
/control/approve?url=CONSENT_URL and /control/approve_device?code=USER_CODE.
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from .oauth import SCOPE_PREFIX
from .stand_in import StandIn


def apply(drive: StandIn, setting: str) -> None:
    name, _, value = setting.partition("=")
    drive.set(**{name: value})


def answer(drive: StandIn, line: str) -> str:
    if line == "counters":
        return json.dumps(asdict(drive.counters))
    try:
        apply(drive, line)
    except ValueError as error:
        return f"error: {error}"
    return "ok"


def main() -> None:
    parser = argparse.ArgumentParser(prog="standin", description=__doc__)
    add = parser.add_argument
    add("--folder", type=Path, required=True, metavar="DIR", help="for ca.pem and credentials")
    add("--set", action="extend", nargs="+", default=[], metavar="SWITCH=VALUE")
    add("--scope", choices=["drive", "drive.file"], default="drive", help="of rclone.conf")
    add("--shared-drive", action="store_true", help="make one, and name it in rclone.conf")
    add("--service-account", action="store_true", help="write service_account.json")
    options = parser.parse_args()
    with StandIn(options.folder) as drive:
        try:
            for setting in options.set:
                apply(drive, setting)
        except ValueError as error:
            parser.error(str(error))
        shared = drive.add_shared_drive("Shared") if options.shared_drive else None
        if options.service_account:
            robot = drive.write_service_account(drive.folder / "service_account.json")
            if shared:
                shared.share("", robot, "organizer")
        drive.write_client_secret()
        drive.write_client_secret(client=drive.tv_client)
        drive.write_rclone_config(scope=SCOPE_PREFIX + options.scope,
                                  shared_drive=shared.root.id if shared else "")
        print(drive.port, flush=True)
        for line in sys.stdin:
            print(answer(drive, line.strip()), flush=True)


if __name__ == "__main__":
    main()
