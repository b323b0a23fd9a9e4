"""What a job saves, and what the next one finds."""

import os
import shutil
import time
from pathlib import Path

from tests.drive.stage_case import FILES, wait_until
from tests.exec.exec_case import LIST_OUT, TRAINER, ExecCase, checkpoint
from tests.exec.trainer import checkpoints_in, is_sound, save

WHOLE = checkpoint("whole")


class Resuming(ExecCase):
    def test_it_is_one_source_and_what_was_removed_stays_away(self) -> None:
        self.job('cd "$STAGE_OUT"; echo 1 >kept; echo 1 >scrap; echo 1 >old.ckpt; ln -s "$PWD/kept" latest')
        self.environment["SLURM_TMPDIR"] = str(self.work)
        self.assertNotIn("another folder", self.job('cd "$STAGE_OUT"; echo 2 >>latest; rm scrap old.ckpt'))
        self.assertIn("has ./kept ./latest\n", self.job(LIST_OUT))
        self.assertEqual(self.restored(), {"kept": b"1\n2\n"})
        self.assertEqual(sorted(self.restored("--all")), ["kept", "old.ckpt", "scrap"])
        self.assertEqual(self.left_on_the_node(), [])

    def test_cut_and_half_written_checkpoints_are_left_out(self) -> None:
        self.write("first", {"last.ckpt": WHOLE, "checkpoint-1/a.pt": WHOLE, "checkpoint-1/b.json": b"{}",
                             "step_1/a.csv": b"1", "step_1/log": b"1"})
        self.write("second", {"last.ckpt": WHOLE[:50], "epoch_2.pt": WHOLE[:50], "0003.pt": b"",
                              "checkpoint-2/a.pt": WHOLE, "step_2/b.csv": b"2", "step_2/log": b"2"})
        self.job('cp -R first/. "$STAGE_OUT"')
        self.job('cp -R second/. "$STAGE_OUT"; rm -r "$STAGE_OUT/checkpoint-1"; exit 3', code=3)
        for _ in range(2):
            self.job('rm -rf got; cp -R "$STAGE_OUT" got')
            self.assertEqual(self.tree("got"), self.tree("first") | {"step_2/b.csv": b"2", "step_2/log": b"2"})

    def test_a_folder_that_was_seen_emptied_still_shows_what_the_next_lacks(self) -> None:
        self.write("first", {"checkpoint-1/a.pt": WHOLE, "checkpoint-1/b.json": b"{}"})
        self.write("second", {"checkpoint-2/a.pt": WHOLE})
        self.job('cp -R first/. "$STAGE_OUT"')
        self.job('rm "$STAGE_OUT"/*/*; cp -R second/. "$STAGE_OUT"; sleep 2; rmdir "$STAGE_OUT/checkpoint-1"; exit 3',
                 "--out", "saved", "--every", "1s", code=3)
        self.assertIn("has ./checkpoint-1/a.pt ./checkpoint-1/b.json\n", self.job(LIST_OUT))

    def test_a_shared_folder_is_only_added_to(self) -> None:
        flags = ("--out", "saved", "--dir", "run")
        self.write("run", {"last.ckpt": WHOLE, "purged": b"1", "edited": b"1"})
        self.job("true", *flags)
        (self.work / "run/purged").unlink()
        self.write("run", {"last.ckpt": WHOLE[:50], "edited": b"2", "new": b"3"})
        self.assertIn("last.ckpt was not written to its end", self.job('[ "$STAGE_OUT" = "$PWD/run" ]', *flags))
        [aside] = self.work.glob("run/.stage-aside/*/last.ckpt.cut")
        self.assertEqual(aside.read_bytes(), WHOLE[:50])
        self.assertEqual(self.restored(), {"last.ckpt": WHOLE, "purged": b"1", "edited": b"2", "new": b"3"})
        self.job("rm run/purged; echo >run/young", *flags)
        self.job("rm run/young", *flags)
        self.assertEqual(sorted(os.listdir(self.work / "run")), [".stage-aside", "edited", "last.ckpt", "new", "purged"])

    def test_a_damaged_backup_starts_no_command(self) -> None:
        self.job('echo sound >"$STAGE_OUT/result"')
        (self.work / "saved/result").write_text("wrong\n")
        self.assertIn("cannot resume", self.job("touch ran", code=1))
        self.assertFalse((self.work / "ran").exists())

    def test_a_damaged_checkpoint_gives_way_to_the_one_before(self) -> None:
        for step in (1, 2):
            self.write("run", {"last.ckpt": checkpoint(str(step))})
            self.said("exec", "--out", "saved", "--", "sh", "-c", 'cp run/last.ckpt "$STAGE_OUT"; exec "$@"', "sh",
                      *TRAINER, str(step), "0", "keep-one")
        (self.work / "saved/checkpoint-2/model.pt").unlink()
        with (self.work / "saved/last.ckpt").open("r+b") as file:
            file.write(b"wrong")
        for _ in range(2):
            self.job('rm -rf got; cp -R "$STAGE_OUT" got')
            self.assertEqual((self.work / "got/last.ckpt").read_bytes(), checkpoint("1"))
            self.assertEqual({step: is_sound(path) for step, path in checkpoints_in(self.work / "got").items()}, {1: True})

    def test_a_link_follows_when_its_checkpoint_is_left_out(self) -> None:
        self.write("run", {"ckpt_1.pt": WHOLE})
        self.write("run", {"ckpt_2.pt": WHOLE[:50], "ckpt_3.pt.tmp": WHOLE[:50]})
        self.job('cp -p run/* "$STAGE_OUT"; ln -s ckpt_2.pt "$STAGE_OUT/last.ckpt"')
        self.assertIn("has ./ckpt_1.pt ./last.ckpt\nckpt_1.pt\n", self.job(LIST_OUT + "; readlink last.ckpt"))

    def test_what_is_added_to_a_checkpoint_later_is_not_asked_of_the_next(self) -> None:
        for files in ({"checkpoint-1/a.pt": WHOLE}, {"checkpoint-1/eval.json": b"{}"}, {"checkpoint-2/a.pt": WHOLE}):
            self.write("run", files)
        self.job('cp -pR run/. "$STAGE_OUT"')
        self.assertIn("the newest checkpoint is checkpoint-2", self.job("true"))

    def test_a_backup_of_a_folder_that_is_still_there_is_continued(self) -> None:
        self.write("run", {"result": b"1\n"})
        self.said("backup", "run", "saved")
        self.job("echo 2 >run/result", "--out", "saved", "--dir", "other")
        self.job('echo 3 >"$STAGE_OUT/result"')
        self.assertEqual(self.restored(), {"result": b"3\n"})

    def test_it_does_not_start_from_nothing_in_silence(self) -> None:
        self.job('echo >"$STAGE_OUT/result"', "--out", "disk/saved")
        (self.work / "disk").rename(self.work / "unmounted")
        self.assertIn("not mounted", self.job("true", "--out", "disk/saved", code=4))
        (self.work / "disk").mkdir()
        self.assertIn("begun anew", self.job("true", "--out", "disk/saved"))
        self.assertIn("no backup of them", self.job("true", "--out", "results"))

    def test_a_shared_folder_that_is_stale_or_in_use(self) -> None:
        self.write("run", {"last.ckpt": WHOLE})
        self.job("true", "--out", "saved", "--dir", "run")
        self.job('cat run/last.ckpt run/last.ckpt >"$STAGE_OUT/last.ckpt"')
        self.assertIn("has a newer last.ckpt", self.job("true", "--out", "saved", "--dir", "run"))
        with (self.work / "run/ckpt_2.pt").open("wb"):
            self.assertIn("--dir of its own", self.job("true", "--out", "second", "--dir", "run", code=4))

    def test_other_kinds_of_place(self) -> None:
        site = self.start_site()
        for place in ("cluster:runs/1", "drive:runs/1"):
            for first, last in ((0, 3), (3, 6)):
                said = self.said("exec", "-F", site.ssh_config, "--out", place, "--", *TRAINER, str(last), "0.2")
                self.assertIn(f"from {first} ", said)
            self.said("check", "-F", site.ssh_config, "--read-data", place)


class Saving(ExecCase):
    def test_a_checkpoint_that_is_being_removed_does_not_replace_the_last_whole_one(self) -> None:
        place = ("--out", "drive:runs/1")
        self.said("exec", *place, "--", *TRAINER, "1", "0")
        job, out = self.start_job(*place)

        # A save asks for the backup after it has chosen a checkpoint, and before it lists that.
        def begin_to_remove(_: object) -> None:
            for last_part in out.glob("*/state.json"):
                last_part.with_name("model.pt").unlink(missing_ok=True)

        for step in (2, 3):
            save(out, step, kept=1)
            self.drive.before_request = begin_to_remove
            wait_until(lambda: not any(out.glob("*/model.pt")), "a save")
            time.sleep(0.5)
        job.terminate()
        job.wait()
        self.said("restore", "--at", "now", place[1], "back")
        self.assertTrue(any(map(is_sound, checkpoints_in(self.work / "back").values())))

    def test_a_checkpoint_is_saved_once_it_is_whole_and_not_before(self) -> None:
        job, out = self.start_job()
        (out / "epoch_1.pt").write_bytes(WHOLE[:50])
        with (out / "state.pkl").open("wb") as unknown_format:
            unknown_format.write(b"half")
            unknown_format.flush()
            (out / "last.ckpt").write_bytes(WHOLE)
            (out / "log").write_text("text")
            self.wait_for_saved("log")
            self.assertEqual(sorted(self.restored("--all")), ["last.ckpt", "log"])
        (out / "epoch_1.pt").write_bytes(WHOLE)
        self.wait_for_saved("epoch_1.pt")
        self.wait_for_saved("state.pkl")
        self.assertIn("last.ckpt", self.said("ls", "saved"))
        self.end(job)

    def test_a_removed_checkpoint_stays_until_the_next_is_saved(self) -> None:
        self.said("exec", "--out", "saved", "--", *TRAINER, "1", "0")
        job, out = self.start_job("--out", "saved", "--every", "1s")
        shutil.rmtree(out / "checkpoint-1")
        (out / "sign").touch()
        self.wait_for_saved("sign")
        self.lose_the_node(job)
        job, out = self.start_job()
        self.assertTrue(is_sound(out / "checkpoint-1"))
        save(out, 2, kept=1)
        wait_until(lambda: "checkpoint-1/model.pt" not in self.restored(), "the rotation")
        self.assertTrue(is_sound(self.work / "back/checkpoint-2"))
        self.end(job)

    def test_a_half_removed_checkpoint_is_no_measure_for_the_next(self) -> None:
        self.said("exec", "--out", "saved", "--", *TRAINER, "1", "0")
        job, out = self.start_job("--out", "saved", "--every", "1s")
        (out / "checkpoint-1/optimizer.pt").unlink()
        (out / "checkpoint-2").mkdir()
        for name in ("model.pt", "state.json"):
            shutil.copy(out / "checkpoint-1" / name, out / "checkpoint-2")
        self.wait_for_saved("checkpoint-2/state.json")
        self.lose_the_node(job)
        self.assertIn("lacks optimizer.pt", self.said("exec", "--out", "saved", "--", *TRAINER, "1", "0"))

    def test_an_open_log_holds_no_checkpoint_back_and_what_follows_one_is_saved_too(self) -> None:
        self.said("exec", "--out", "saved", "--", *TRAINER, "1", "0")
        job, out = self.start_job()
        (out / "checkpoint-2").mkdir()
        with (out / "checkpoint-2/train.log").open("w"):
            save(out, 2, kept=2)
            self.wait_for_saved("checkpoint-2/train.log")
            time.sleep(1)
            (out / "latest").write_text("checkpoint-2")
            self.wait_for_saved("latest")
        with (out / "ckpt_3.pkl").open("w") as left_behind:
            print("half", file=left_behind, flush=True)
            self.assertIn("ckpt_3.pkl is still open", self.end(job))
        self.assertNotIn("ckpt_3.pkl", self.restored("--all"))

    def test_temporary_files_do_not_pile_up(self) -> None:
        for name in ("a.tmp", "tmpb7x", "ckpt_1.pt.part"):
            self.job(f'cd "$STAGE_OUT"; rm -f *; echo {name} >{name}')
        self.job('cd "$STAGE_OUT"; mv * ckpt_1.pt')
        self.assertEqual(sorted(os.listdir(self.work / "saved")), [".stage", "ckpt_1.pt"])

    def test_a_second_job_is_refused_and_a_dead_one_is_not_in_the_way(self) -> None:
        job, out = self.start_job()
        (out / "unsaved").write_text("work")
        self.assertIn("--out of its own", self.job("touch ran", code=4))
        self.said("backup", "results", "saved", code=4)
        self.assertFalse((self.work / "ran").exists())
        self.kill_all_of(job)
        self.assertIn("has\n", self.job(LIST_OUT))
        self.assertEqual([path.read_text() for path in self.disk.glob("*/*.killed/unsaved")], ["work"])

    def test_a_failed_save_is_said_and_tried_again(self) -> None:
        job, out = self.start_job("--out", "saved", "--every", "1s")
        os.mkfifo(self.work / "saved/.stage/snapshots")
        (out / "result").write_text("work")
        assert job.stdout
        while "a save failed" not in (line := job.stdout.readline()):
            self.assertTrue(line)
        (self.work / "saved/.stage/snapshots").unlink()
        self.wait_for_saved("result")
        self.assertIn("saving works again", self.end(job))

    def test_the_exit_code_tells_of_a_last_save_that_failed(self) -> None:
        spoil = 'echo work >"$STAGE_OUT/result"; rm -r saved; touch saved'
        kept = []
        for _ in range(2):
            kept.append(Path(self.job(spoil, code=5).split("still in ")[-1].strip(), "result"))
            (self.work / "saved").unlink()
        self.assertEqual([path.read_text() for path in set(kept)], ["work\n"] * 2)

    def test_a_lock_that_was_lost_is_taken_again_unless_another_job_has_saved(self) -> None:
        for another_job_runs in (False, True):
            job, out = self.start_job()
            os.killpg(job.pid, 19)
            (self.work / "saved/.stage/lock").unlink()
            if another_job_runs:
                self.environment["TMPDIR"] = str(self.work)
                self.job('echo theirs >"$STAGE_OUT/result"')
            (out / "result").write_text("ours\n")
            os.killpg(job.pid, 18)
            self.end(job, 5 if another_job_runs else 0)
            self.assertEqual(self.restored()["result"], b"theirs\n" if another_job_runs else b"ours\n")

    def test_the_backup_stays_small_and_spares_what_others_saved(self) -> None:
        for night in range(5):
            self.write("results", {"a.txt": b"night %d" % night})
            self.said("backup", "results", "saved")
        flags = ("--out", "saved", "--keep-last", "4")
        self.assertIn("2 rotated checkpoints of each series, 3 versions of each file and 4 snapshots",
                      self.job("true", *flags))
        for step in range(2, 14, 2):
            self.said("exec", *flags, "--", "sh", "-c", f'date +%N >"$STAGE_OUT/a.txt"; exec "$@" {step} 0', "sh", *TRAINER)
        self.assertEqual([run["source"].startswith("stage exec:") for run in self.snapshots()], [False] * 5 + [True] * 4)
        self.assertEqual(sorted(checkpoints_in(self.work / "saved")), [9, 10, 11, 12])
        self.assertEqual(len(list(self.work.glob("saved/.stage/versions/*"))), 5 + 1)
        self.assertEqual(self.restored("--at", "1"), FILES | {"a.txt": b"night 0"})
        self.said("check", "--read-data", "saved")

    def test_what_is_excluded_is_not_saved_though_it_is_a_checkpoint(self) -> None:
        self.write("run", {"a.pt": WHOLE, "b.pt": WHOLE, "cache/c.pt": WHOLE, ".stageignore": b"cache\r\n"})
        self.job('cp -R run/. "$STAGE_OUT"', "--out", "saved", "--exclude", "b.pt")
        self.assertEqual(sorted(self.restored("--all")), [".stageignore", "a.pt"])
