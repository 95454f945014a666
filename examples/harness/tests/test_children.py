import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import maven
from harness.children import Children
from harness.errors import ExampleError
from harness.ports import free_ports

SLEEP = ["sleep", "600"]
EXAMPLE = """
import pathlib, sys, time
from harness.children import Children
from harness.errors import run_main

def main():
    with Children(pathlib.Path(sys.argv[1])) as children:
        print(children.start("sleep", ["sleep", "600"]).pid, flush=True)
        time.sleep(600)

run_main(main)
"""


def exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


class ChildrenTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.children = Children(Path(folder.name))
        self.addCleanup(self.children.__exit__)

    def test_a_failure_stops_the_children(self) -> None:
        with self.assertRaises(ZeroDivisionError), self.children:
            pid = self.children.start("sleep", SLEEP).pid
            self.assertTrue(exists(pid))
            raise ZeroDivisionError
        self.assertFalse(exists(pid))

    def test_a_signal_stops_the_children(self) -> None:
        # A shell's background jobs ignore SIGINT, and pass that on.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)
        command = [sys.executable, "-c", EXAMPLE, str(self.children.folder)]
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with (
                self.subTest(number.name),
                subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as p,
            ):
                assert p.stdout
                pid = int(p.stdout.readline())
                p.send_signal(number)
                self.assertEqual(p.communicate()[1], b"interrupted\n")
                self.assertFalse(exists(pid))

    def test_a_child_that_ignores_sigterm_is_killed(self) -> None:
        child = self.children.start("deaf", ["sh", "-c", "trap '' TERM; echo set; sleep 600"])
        child.wait_until(lambda: child.log.read_text() == "set\n")
        child.stop(grace_seconds=0.1)
        self.assertFalse(exists(child.pid))

    def test_a_child_that_ends_early_is_quoted(self) -> None:
        child = self.children.start("broker", ["sh", "-c", "echo no disk >&2; exit 3"])
        with self.assertRaisesRegex(ExampleError, "(?s)broker ended with status 3.*no disk"):
            child.wait_until(lambda: False)

    def test_waiting_has_an_end(self) -> None:
        with self.assertRaisesRegex(ExampleError, "sleep was not ready after 0.1 s"):
            self.children.start("sleep", SLEEP).wait_until(lambda: False, seconds=0.1)

    def test_a_missing_program_is_named(self) -> None:
        with self.assertRaisesRegex(ExampleError, "broker needs .*absent: No such file"):
            self.children.start("broker", [self.children.folder / "absent"])

    def test_a_jar_needs_a_version(self) -> None:
        with self.assertRaisesRegex(ExampleError, "is not GROUP:ARTIFACT:VERSION"):
            maven.fetch(self.children, ["org.apache.kafka:kafka_2.13"])

    def test_free_ports_differ(self) -> None:
        self.assertEqual(len(set(free_ports(50))), 50)
