"""Keys from wherever the user has them."""

import json
import subprocess
from pathlib import Path

from bench.s3_server import ACCESS_KEY, SECRET_KEY, minio
from tests.drive.stage_case import FILES
from tests.s3.proxy import Answer, Request, error
from tests.s3.s3_case import NO_VARIABLES, S3Case

KEYS = f"aws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"


class Settings(S3Case):
    make = "garage"

    def setUp(self) -> None:
        super().setUp()
        self.endpoint = self.environment["AWS_ENDPOINT_URL"]
        self.put("there", b"x")

    def save(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        self.may_hold_keys.add(path)
        return path

    def assert_reaches(self, place: str, **variables: str) -> None:
        run = self.stage("ls", "-vv", place + self.bucket, environment=NO_VARIABLES | variables)
        self.assertEqual([entry["path"] for entry in run.json["entries"]], ["there"])

    def refusal(self, place: str, code: int = 2, **variables: str) -> str:
        return self.stage("ls", place + self.bucket, code=code,
                          environment=NO_VARIABLES | variables).text

    def test_a_profile_as_sites_teach_it(self) -> None:
        self.save(".aws/credentials", f"[default]\n{KEYS}")
        for config in (f"[default]\nendpoint_url = {self.endpoint}/\n",
                       f"\ufeff[profile default]\r\n\r\ns3 =\r\n  endpoint_url={self.endpoint}\r\n",
                       f"[Default]\nEndpoint_URL = '{self.endpoint}' # ours\n",
                       f"[default]\nservices = x\n[services x]\ns3 =\n\tendpoint_url = {self.endpoint}"):
            self.save(".aws/config", config)
            self.assert_reaches("s3://")

    def test_a_named_profile_heeds_no_variable(self) -> None:
        self.save(".aws/config", f"[profile site]\n{KEYS}endpoint_url = {self.endpoint}\n")
        self.configure('[stores.Lab]\nprofile = "site"\n')
        self.assert_reaches("s3://", AWS_PROFILE="site")
        self.assert_reaches("lab:", AWS_ENDPOINT_URL="http://127.0.0.1:1", AWS_ACCESS_KEY_ID="other")

    def test_an_s3cfg_and_an_rclone_remote(self) -> None:
        self.save(".s3cfg", f"[default]\naccess_key = {ACCESS_KEY}\nsecret_key = {SECRET_KEY}\n"
                            f"host_base = 127.0.0.1:{self.proxy.port}\nuse_https = False\n")
        self.save("config/rclone/rclone.conf",
                  f"[allas]\ntype = s3\nendpoint = {self.endpoint}\naccess_key_id = {ACCESS_KEY}\n"
                  f"secret_access_key = {SECRET_KEY}\n")
        self.configure('[stores.a]\ns3cfg = "~/.s3cfg"\n[stores.b]\nrclone = "allas:"\n'
                       '[stores.c]\nrclone = "alas"\n')
        self.assert_reaches("a:")
        self.assert_reaches("b:")
        self.assertIn("it has allas", self.refusal("c:"))

    def test_a_program_may_give_the_keys(self) -> None:
        keys = self.save("keys", json.dumps({"AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY}))
        self.save(".aws/config", f"[default]\ncredential_process = cat {keys}\n")
        self.assert_reaches("s3://", AWS_ENDPOINT_URL=self.endpoint)

    def test_the_region_is_learnt_from_the_server(self) -> None:
        self.stage("ls", self.url, environment={"AWS_REGION": "elsewhere"})

    def test_without_keys_nobody_is_asked(self) -> None:
        self.assertIn("there are no S3 keys", self.refusal("s3://", AWS_ENDPOINT_URL=self.endpoint))
        self.assertEqual((self.proxy.requests, self.drive.counters.requests), ([], 0))

    def test_bad_settings_are_named_without_their_secrets(self) -> None:
        for variables, code, words in (
                ({"AWS_SECRET_ACCESS_KEY": SECRET_KEY + "0"}, 3, "the secret key is wrong"),
                ({"AWS_ACCESS_KEY_ID": "GK" + "0" * 24}, 3, "expired or are unknown"),
                ({"AWS_SECRET_ACCESS_KEY": ""}, 2, "no secret key"),
                ({"AWS_SESSION_TOKEN": "a\r\nx-amz-acl: public"}, 2, "odd character"),
                ({"AWS_ENDPOINT_URL": f"{self.endpoint}/{self.bucket}"}, 2, "bucket or path"),
                ({"AWS_ENDPOINT_URL": f"http://me:{SECRET_KEY}@127.0.0.1:1"}, 2, "no address")):
            self.assertIn(words, self.stage("ls", self.url, code=code, environment=variables).text)
        for text, words in (('secret_key = "x"', "do not go in this file"),
                            ('profile = "a"\nrclone = "b"', "only one of"),
                            ('profil = "a"', "did you mean profile"),
                            ("[hosts.lab]", "name of a drive or a host")):
            self.configure(f"[stores.lab]\n{text}\n")
            self.assertIn(words, self.refusal("lab:"))

    def test_slips_in_an_address_are_named(self) -> None:
        for place, words in (("s3://key:secret@", "keys do not go"), ("s3a://", "write a bucket as"),
                             (f"{self.endpoint}/", "write a bucket as")):
            self.assertIn(words, self.refusal(place))

    def test_a_refusal_says_if_a_variable_chose_the_server(self) -> None:
        self.save(".aws/credentials", f"[default]\n{KEYS.replace('c0', 'c1')}")
        self.assertIn("a variable chose", self.refusal("s3://", 3, AWS_ENDPOINT_URL=self.endpoint))

    def test_keys_that_expire_end_the_run_unless_their_file_has_new_ones(self) -> None:
        old = f"[default]\n{KEYS}endpoint_url = {self.endpoint}\naws_session_token = old\n"
        self.save(".aws/credentials", old)
        self.write("data", FILES)
        push = ("push", "data/", f"{self.url}/copy")
        self.refuse(lambda it: it.writes, error(400, "ExpiredToken"))
        self.assertIn("have expired", self.stage(*push, code=3, environment=NO_VARIABLES).text)
        self.assertEqual(self.count(lambda it: it.writes), 1)

        def renew(request: Request) -> Answer | None:
            if not request.writes or request.headers["x-amz-security-token"] != "old":
                return None
            self.save(".aws/credentials", old.replace("= old", "= new"))
            return error(400, "ExpiredToken")

        self.proxy.hook = renew
        self.stage(*push, environment=NO_VARIABLES)
        self.assertEqual(self.objects("copy"), FILES)

    def test_a_redirect_takes_no_token_elsewhere(self) -> None:
        self.refuse(lambda it: True,
                    error(307, "TemporaryRedirect", location=f"{self.endpoint}/elsewhere"))
        self.stage("ls", self.url, code=1)
        self.assertEqual(self.count(lambda it: it.path == "/elsewhere"), 0)

    def test_a_certificate_must_be_trusted(self) -> None:
        (self.root / "tls").mkdir()
        with minio(self.root / "tls", tls=True) as server:
            variables = server.environment() | {"NO_PROXY": "127.0.0.1"}
            self.stage("ls", "s3://", environment=variables)
            run = self.stage("ls", "s3://", code=3, environment=variables | {"AWS_CA_BUNDLE": None})
            self.assertIn("certificate", run.text)

    def test_a_job_needs_keys_that_outlast_the_shell(self) -> None:
        self.write("data", FILES)
        crontab = self.save("bin/crontab", '#!/bin/sh\n[ "$1" = -l ] || cat "$@" > "$HOME/table"\n')
        crontab.chmod(0o755)

        def add(variables: dict[str, str]) -> subprocess.CompletedProcess[str]:
            words = ["schedule", "add", "nightly", "--with", "cron", "--at", "02:00", "--", "backup",
                     "data", f"{self.url}/saved"]
            path = {"PATH": f"{crontab.parent}:{variables['PATH']}"}
            return subprocess.run([self.program, *words], env=variables | path, cwd=self.work,
                                  text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

        refused = add(self.environment)
        self.assertEqual(refused.returncode, 2, refused.stdout)
        self.assertIn("which a job will not have", refused.stdout)
        self.save(".aws/credentials", f"[site]\n{KEYS}aws_session_token = short\n")
        bare = {name: text for name, text in self.environment.items() if name not in NO_VARIABLES}
        added = add(bare | {"AWS_PROFILE": "site", "AWS_ENDPOINT_URL": self.endpoint})
        self.assertEqual(added.returncode, 0, added.stdout)
        self.assertIn("will expire", added.stdout)
        subprocess.run([self.program, "run", "nightly"], env=bare, check=True, capture_output=True)
        self.assertEqual(self.restored("saved"), FILES)
