"""A typed second factor that needs no root: sshd gets a private PAM stack through pam_wrapper."""

import secrets
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from bench.harness import system_library
from bench.sshd import USER


class SecondFactor:
    SERVER_SETTINGS = (
        "UsePAM yes",
        "KbdInteractiveAuthentication yes",
        "AuthenticationMethods publickey,keyboard-interactive",
    )

    def __init__(self, folder: Path) -> None:
        self._services = folder / "pam.d"
        self._askpass = folder / "askpass"
        self._prompts = folder / "prompts"
        passcode = secrets.token_hex(8)
        self._write_pam_stack(folder / "passcodes", passcode)
        self._write_askpass(passcode)

    def server_environment(self) -> dict[str, str]:
        return {
            "LD_PRELOAD": str(system_library("libpam_wrapper.so", "libpam-wrapper")),
            "PAM_WRAPPER": "1",
            "PAM_WRAPPER_SERVICE_DIR": str(self._services),
        }

    def client_environment(self) -> dict[str, str]:
        return {"SSH_ASKPASS": str(self._askpass), "SSH_ASKPASS_REQUIRE": "force"}

    def prompts_so_far(self) -> int:
        return self._prompts.read_text().count("\n")

    def remove_stray_copies(self) -> None:
        """pam_wrapper copies the stack to /tmp, and a process that execs or is killed leaves it."""
        ours = (self._services / "sshd").read_bytes()
        for copy in Path("/tmp").glob("pam.*"):
            with suppress(OSError):
                if (copy / "sshd").read_bytes() == ours:
                    shutil.rmtree(copy)

    def _write_pam_stack(self, database: Path, passcode: str) -> None:
        module = system_library("pam_wrapper/pam_matrix.so", "libpam-wrapper")
        database.write_text(f"{USER}:{passcode}:sshd\n")
        self._services.mkdir()
        (self._services / "sshd").write_text(
            f"auth required {module} [passdb={database}]\n"
            "account required pam_permit.so\n"
            "session required pam_permit.so\n"
        )

    def _write_askpass(self, passcode: str) -> None:
        self._prompts.touch()
        count = f"echo >>{shlex.quote(str(self._prompts))}"
        self._askpass.write_text(f"#!/bin/sh\n{count}\necho {passcode}\n")
        self._askpass.chmod(0o700)
