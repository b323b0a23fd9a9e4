"""Every way to log in and out, and the way to Google: proxies and certificates."""

import http.client
import json
import os
import socket
import subprocess
import threading
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.drive.stage_case import FILES, PATIENCE, TOKEN, Run, StageCase, wait_until
from tests.drive.standin import DEFAULT_USER, DRIVE_FILE_SCOPE, FULL_SCOPE, Request, openssl

LINK = r"https://accounts\.google\.com/\S+(?=\s)"


class LoginCase(StageCase):
    scope = None

    def consent(self, run: Run, user: str = DEFAULT_USER) -> Run:
        run.type(self.drive.approve(run.wait_for(LINK), user))
        return run.finish()

    def stored(self, name: str = "drive") -> dict[str, str]:
        return dict(json.loads((self.credentials / f"{name}.json").read_text()))

    def assert_logged_in(self, run: Run, scope: str = DRIVE_FILE_SCOPE) -> None:
        self.assertEqual((run.json["account"], run.json["scope"]), (DEFAULT_USER, scope))
        grant = self.drive.oauth.refresh_tokens[self.stored()["refresh_token"]]
        self.assertEqual((grant.scopes, grant.client.id), ({scope}, self.stored()["client_id"]))

    def assert_refused(self, run: Run, kind: str, words: str) -> None:
        self.assertEqual(run.json["error"]["kind"], kind)
        self.assertIn(words, run.text)
        self.assertEqual(list(self.credentials.glob("*")), [])


class Consent(LoginCase):
    def login(self, *flags: str) -> Run:
        return self.start("login", "--client", self.drive.write_client_secret(), *flags)

    def test_pasted_address_logs_in_with_pkce_and_private_files(self) -> None:
        run = self.login()
        asked = dict(parse_qsl(urlsplit(run.wait_for(LINK)).query))
        self.assertEqual(asked["code_challenge_method"], "S256")
        self.assert_logged_in(self.consent(run))
        self.assertIn("seven days", run.text)
        self.drive.expire_tokens()
        self.assertEqual(self.stage("quota", "drive:").json[0]["name"], DEFAULT_USER)
        modes = {path.name: path.stat().st_mode & 0o777 for path in self.credentials.iterdir()}
        self.assertEqual(modes, {"drive.json": 0o600, "drive.token": 0o600})
        self.assertEqual(self.credentials.stat().st_mode & 0o022, 0)

    def test_first_login_takes_a_pasted_id_and_secret(self) -> None:
        run = self.start("login")
        run.wait_for(r'(?s)"Internal".*privacy policy.*Test users.*only once.*Paste the client ID')
        run.type(f" {self.drive.client.id}\r")
        run.wait_for("Paste the client secret")
        run.type(self.drive.client.secret)
        self.assert_logged_in(self.consent(run))

    def test_browser_on_this_machine_finishes_the_login(self) -> None:
        opener, opened = self.root / "browser", self.root / "opened"
        opener.write_text(f'#!/bin/sh\necho "$@" > "$0.new" && mv "$0.new" "{opened}"\n')
        opener.chmod(0o755)
        run = self.start("login", "--client", self.drive.write_client_secret(), "--full-access",
                         environment={"BROWSER": str(opener)}, stdin=subprocess.DEVNULL)
        link = run.wait_for(LINK)
        wait_until(opened.exists, "the browser")
        self.assertEqual(opened.read_text().strip(), link)
        self.assertNotIn(self.drive.client.secret, link)
        redirect = urlsplit(self.drive.approve(link))
        for target in ("/favicon.ico", f"{redirect.path}?{redirect.query}"):
            connection = http.client.HTTPConnection(redirect.netloc, timeout=PATIENCE)
            self.addCleanup(connection.close)
            connection.request("GET", target)
            status = connection.getresponse().status
        self.assertEqual(status, 200)
        self.assert_logged_in(run.finish(), FULL_SCOPE)

    def test_wrong_pastes_are_explained_and_the_right_one_still_works(self) -> None:
        run = self.login()
        link = run.wait_for(LINK)
        address = self.drive.approve(link)
        run.type(link)
        run.wait_for("not the address")
        run.type(address.replace("state=", "state=x"))
        run.wait_for("another login")
        self.assertEqual(self.drive.counters.requests, 0)
        run.type(f"  {address} \r")
        self.assert_logged_in(run.finish())

    def test_refused_consent_stores_nothing(self) -> None:
        run = self.login()
        run.type(self.drive.approve(run.wait_for(LINK), allow=False))
        self.assert_refused(run.finish(3), "login", "access_denied")

    def test_consent_without_the_box_for_drive_stores_nothing(self) -> None:
        run = self.login()
        run.type(self.drive.approve(run.wait_for(LINK), granted="email"))
        self.assert_refused(run.finish(3), "login", "tick the box")

    def test_walk_through_asks_for_a_client_and_the_next_login_reuses_it(self) -> None:
        run = self.start("login")
        run.wait_for("path:")
        self.assertIn("console.cloud.google.com", run.text)
        self.assertRegex(run.text, "Testing.*seven days")
        run.type("missing.json")
        run.wait_for("missing.json cannot be read")
        run.type(f"'{self.drive.write_client_secret()}'")
        self.assert_logged_in(self.consent(run))
        again = self.consent(self.start("login", "--full-access"))
        self.assert_logged_in(again, FULL_SCOPE)
        self.assertNotIn("projectcreate", again.text)

    def test_walk_through_without_an_answer_is_a_usage_error(self) -> None:
        self.assert_refused(self.stage("login", code=2), "usage", "--client")

    def test_device_code(self) -> None:
        self.drive.set(device_interval=1)
        client = self.drive.write_client_secret(client=self.drive.tv_client)
        run = self.start("login", "--device", "--client", client)
        self.drive.approve_device(run.wait_for("[A-Z]{4}-[A-Z]{4}"))
        self.assert_logged_in(run.finish())
        self.assertIn("https://www.google.com/device", run.text)

    def test_device_code_needs_its_own_type_of_client_and_the_narrow_scope(self) -> None:
        self.assert_refused(self.login("--device").finish(3), "login", "Limited Input")
        self.assert_refused(self.login("--device", "--full-access").finish(2), "usage", "--device")


class Imports(LoginCase):
    def test_rclone_conf(self) -> None:
        config = self.drive.write_rclone_config()
        self.assert_logged_in(self.stage("login", "--import", config), FULL_SCOPE)

    def test_rclone_conf_saved_on_windows_with_several_remotes(self) -> None:
        first = self.drive.write_rclone_config(scope=DRIVE_FILE_SCOPE).read_text()
        config = self.drive.write_rclone_config(user="other@example.com")
        text = first.replace("[gd]", "[mine]") + "\n[s3]\ntype = s3\n\n" + config.read_text()
        config.write_text(text, encoding="utf-8-sig", newline="\r\n")
        self.assert_refused(self.stage("login", "--import", config, code=2), "usage", "gd, mine")
        self.assert_logged_in(self.stage("login", "--import", config, "--remote", "mine"))

    def test_gdrive_token_needs_its_client(self) -> None:
        token = self.work / "token_v2.json"
        token.write_text(json.dumps({
            "access_token": "ya29.long-expired", "token_type": "Bearer",
            "refresh_token": self.drive.refresh_token(FULL_SCOPE), "expiry": "2020-01-01T00:00:00Z",
        }))
        self.assert_refused(self.stage("login", "--import", token, code=2), "usage", "--client")
        run = self.stage("login", "--import", token, "--client", self.drive.write_client_secret())
        self.assert_logged_in(run, FULL_SCOPE)

    def test_dead_token_does_not_replace_a_login(self) -> None:
        config = self.drive.write_rclone_config()
        self.drive.oauth.refresh_tokens.clear()
        self.give_login(DRIVE_FILE_SCOPE)
        before = self.stored()
        self.assertIn("invalid_grant", self.stage("login", "--import", config, code=3).text)
        self.assertEqual(self.stored(), before)


class Accounts(LoginCase):
    def test_service_account_writes_to_a_shared_drive_and_has_no_room_of_its_own(self) -> None:
        robot = self.drive.write_service_account(self.work / "key.json")
        lab = self.drive.add_shared_drive("Lab", {robot: "fileOrganizer"})
        self.configure(f'[drives.lab]\nshared_drive = "{lab.root.id}"\naccount = "drive"\n')
        run = self.stage("login", "--service-account", "key.json")
        self.assertEqual(run.json["account"], robot)
        self.write("src", FILES)
        self.drive.expire_tokens()
        self.stage("backup", "src", "lab:copy")
        self.assertEqual(lab.read("copy/sub/b.txt"), FILES["sub/b.txt"])
        self.stage("restore", "lab:copy", "back")
        self.assert_files(self.tree("back"), FILES)
        self.assertIn("shared drive", self.stage("push", "src/a.txt", "drive:", code=1).text)

    def test_named_accounts_are_kept_apart(self) -> None:
        self.give_login(DRIVE_FILE_SCOPE)
        self.configure("[drives.work]\n")
        self.assertIn("stage login work", self.stage("ls", "work:", code=3).text)
        client = self.drive.write_client_secret()
        self.consent(self.start("login", "work", "--client", client), "work@example.com")
        self.write("src", FILES)
        self.stage("push", "src", "work:copy")
        self.assertEqual(self.browser.tree(), {})
        self.stage("push", "work:copy", "drive:mine")
        self.assert_files(self.drive.browser_of("work@example.com").tree("copy"), FILES)
        self.assert_on_drive("mine", FILES)
        self.stage("logout", "work")
        self.assertEqual({path.stem for path in self.credentials.iterdir()}, {"drive"})

    def test_two_runs_refresh_at_once(self) -> None:
        self.give_login(DRIVE_FILE_SCOPE)
        before, both = self.stored(), threading.Barrier(2)
        refreshes: list[Request] = []

        def meet(request: Request) -> None:
            if request.path == "/token":
                refreshes.append(request)
                if len(refreshes) <= 2:
                    both.wait(PATIENCE)

        self.drive.before_request = meet
        runs = [self.start("quota", "drive:") for _ in range(2)]
        wait_until(lambda: refreshes, "a refresh")
        for run in runs:
            if run.process.poll() is None:
                self.assertNotRegex(Path(f"/proc/{run.process.pid}/cmdline").read_text(), TOKEN)
        for run in runs:
            run.finish()
        self.assertGreaterEqual(len(refreshes), 2)
        self.assertEqual(self.stored(), before)
        self.assertEqual(sorted(os.listdir(self.credentials)), ["drive.json", "drive.token"])
        self.drive.reset_counters()
        self.stage("quota", "drive:")
        self.assertEqual(self.drive.counters.oauth_requests, 0)


class Logout(StageCase):
    def test_forgets_the_token_and_leaves_it_valid(self) -> None:
        self.stage("quota", "drive:")
        run = self.stage("logout")
        self.assertEqual((run.json["forgotten"], run.json["revoked"]), (True, False))
        self.assertEqual(os.listdir(self.credentials), [])
        self.assertEqual(len(self.drive.oauth.refresh_tokens), 1)
        run = self.stage("ls", "drive:", code=3)
        self.assertEqual(run.json["error"]["kind"], "login")
        self.assertIn("stage login", run.text)

    def test_revoke_warns_and_cancels(self) -> None:
        run = self.stage("logout", "--revoke")
        self.assertEqual((run.json["forgotten"], run.json["revoked"]), (True, True))
        self.assertIn("other machines", run.text)
        self.assertEqual((self.drive.oauth.refresh_tokens, os.listdir(self.credentials)), ({}, []))

    def test_revoke_asks_on_a_terminal(self) -> None:
        keyboard, terminal = os.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        run = self.start("logout", "--revoke", stdin=terminal)
        run.wait_for("yes/no")
        os.write(keyboard, b"no\n")
        run.finish(4)
        self.assertEqual(self.drive.counters.requests, 0)
        self.start("logout", "--revoke", "--yes", stdin=terminal).finish()
        self.assertEqual(self.drive.oauth.refresh_tokens, {})

    def test_revoke_that_fails_keeps_the_token(self) -> None:
        self.drive.set(token_errors=1)
        self.assertFalse(self.stage("logout", "--revoke", code=3).json["revoked"])
        self.assertEqual(os.listdir(self.credentials), ["drive.json"])


class Certificates(StageCase):
    def quota(self, code: int = 0, **variables: str | None) -> Run:
        unset = dict.fromkeys(("CURL_CA_BUNDLE", "SSL_CERT_FILE", "https_proxy"))
        return self.stage("quota", "drive:", code=code, environment=unset | variables)

    def test_each_variable_names_the_authority(self) -> None:
        ours, foreign, folder = self.drive.ca_file, self.root / "foreign.pem", self.root / "trusted"
        openssl.server_context(["example.com"], foreign)
        folder.mkdir()
        (folder / "ca.pem").write_bytes(ours.read_bytes())
        subprocess.run(["openssl", "rehash", folder], check=True)
        for variables in ({"SSL_CERT_FILE": ours}, {"SSL_CERT_DIR": folder},
                          {"CURL_CA_BUNDLE": ours, "SSL_CERT_FILE": foreign}):
            with self.subTest(list(variables)):
                run = self.quota(0, **{name: str(path) for name, path in variables.items()})
                self.assertEqual(run.json[0]["name"], DEFAULT_USER)

    def test_untrusted_certificate_is_sent_nothing(self) -> None:
        unset = dict.fromkeys(("CURL_CA_BUNDLE", "SSL_CERT_FILE"))
        run = self.stage("ls", "drive:", code=3, environment=unset)
        self.assertEqual(run.json["error"]["kind"], "unreachable")
        self.assertIn("certificate", run.text)
        self.assertEqual(self.drive.counters.requests, 0)

    def test_proxy_that_is_down(self) -> None:
        deaf = self.enterContext(socket.socket())
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        run = self.stage("ls", "drive:", code=3,
                         environment={"HTTPS_PROXY": proxy, "https_proxy": None})
        self.assertEqual(run.json["error"]["kind"], "unreachable")
