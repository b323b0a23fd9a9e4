"""A ticket from a real KDC, which is of no use for the host."""

import os
import socket
import subprocess

from bench.sshd import Site
from tests.cron.job_case import system_test
from tests.drive.stage_case import FILES, wait_until
from tests.engine.server_case import ServerCase

SETTINGS = """
[libdefaults]
default_realm = TEST
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
udp_preference_limit = 1
[realms]
TEST = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
"""


@system_test
class Kerberos(ServerCase):
    def test_a_ticket_does_not_break_a_login_by_key(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (self.root / "krb5.conf").write_text(SETTINGS.format(port=port, folder=self.root))
        realm = {"KRB5_CONFIG": f"{self.root}/krb5.conf", "KRB5_KDC_PROFILE": f"{self.root}/krb5.conf",
                 "KRB5CCNAME": f"{self.root}/tickets", "KRB5_KTNAME": f"{self.root}/keytab"}
        variables = realm | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}

        def works(*words: str) -> bool:
            return subprocess.run(words, env=variables, capture_output=True).returncode == 0

        self.assertTrue(works("kdb5_util", "create", "-s", "-P", "master"))
        for name in "ada", f"host/{socket.gethostname()}":
            self.assertTrue(works("kadmin.local", "addprinc", "-randkey", name))
            self.assertTrue(works("kadmin.local", "ktadd", name))
        kdc = self.enterContext(subprocess.Popen(["krb5kdc", "-n"], env=variables))
        self.addCleanup(kdc.kill)
        wait_until(lambda: works("kinit", "-k", "ada"), "a ticket")

        (self.root / "site").mkdir()
        self.site = Site(self.root / "site", self.work / "far")
        self.addCleanup(self.site.stop)
        server = self.site.start_server(
            ["AuthenticationMethods any", "GSSAPIAuthentication yes", "GSSAPIStrictAcceptorCheck no"], realm)
        self.site.add_host("cluster", server, "GSSAPIAuthentication yes")
        self.write("data", FILES)
        self.assertIn("Kerberos", self.stage("push", "--ssh", "libssh", "data", "cluster:", code=3,
                                             environment=realm).text)
        self.stage("push", "data", "cluster:", environment=realm)
        self.assert_files(self.tree("far/data"), FILES)
