"""For the C++ tests: runs a server with the bucket `lab` behind the proxy, until stdin closes.

    rig.pyz minio|garage FOLDER

It prints the variables that lead there, on one line. Then it answers each line of stdin:
`faults SEED`, `stall_after WRITES`, `held`, or `parts` for how many are abandoned.
"""

import random
import sys
from pathlib import Path

from bench.s3_server import SERVERS
from tests.s3.proxy import Proxy


def main() -> None:
    with SERVERS[sys.argv[1]](Path(sys.argv[2])) as server, Proxy(server.port) as proxy:
        server.call("PUT", "lab")
        print(*(f"{name}={value}" for name, value in server.environment(proxy.port).items()),
              flush=True)
        for line in sys.stdin:
            answer = 0
            match line.split():
                case ["faults", seed]:
                    proxy.dice = random.Random(int(seed))
                case ["stall_after", writes]:
                    proxy.stall_after(int(writes))
                case ["held"]:
                    answer = proxy.held
                case ["parts"]:
                    answer = len(server.abandoned_parts("lab"))
                case _:
                    raise ValueError(line)
            print(answer, flush=True)
