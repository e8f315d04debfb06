"""Runs processes in turn, a time slice each, so that a shared host's varying speed affects them all alike."""

import os
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from statistics import mean

import psutil

from benchmarks.common import read_peak_megabytes

SLICE_SECONDS = 0.3  # long enough that refilling the CPU caches is negligible
_POLL_SECONDS = 0.02


@dataclass
class Usage:
    cpu_seconds: float
    peak_megabytes: float
    last_log_line: bytes


class SlicedProcess:
    """It is stopped between slices."""

    def __init__(self, command, directory=None):
        self._command, self._log = command, tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=self._log, cwd=directory)
        self._process.send_signal(signal.SIGSTOP)
        self.wall_seconds = self.peak_megabytes = 0.0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._log.close()

    def get_cpu_seconds(self):
        return sum(psutil.Process(self._process.pid).cpu_times()[:2])

    def run_slice(self, seconds=SLICE_SECONDS):
        """Returns the process's `Usage` if it has exited."""
        process_id, started_at = self._process.pid, time.monotonic()
        os.kill(process_id, signal.SIGCONT)
        while time.monotonic() - started_at < seconds:
            with suppress(IndexError):  # it has exited
                self.peak_megabytes = read_peak_megabytes(process_id)
            time.sleep(_POLL_SECONDS)
            exited_id, status, resources = os.wait4(process_id, os.WNOHANG)
            if exited_id:
                self._process.returncode = status
                self._log.seek(0)
                log = self._log.read().strip()
                assert status == 0, f"{self._command} failed: {log.decode()}"
                return Usage(resources.ru_utime + resources.ru_stime, self.peak_megabytes, log.rpartition(b"\n")[2])
        os.kill(process_id, signal.SIGSTOP)
        self.wall_seconds += time.monotonic() - started_at
        return None


def measure_commands(commands):
    """Repeats each command until the slowest has exited. Returns each one's `Usage`s, by name."""
    processes, usages = {}, defaultdict(list)
    with ExitStack() as stack:
        while len(usages) < len(commands):
            for name, command in commands.items():
                if name not in processes:
                    processes[name] = stack.enter_context(SlicedProcess(command))
                if usage := processes[name].run_slice():
                    usages[name].append(usage)
                    del processes[name]
    return {name: usages[name] for name in commands}


def get_mean_cpu_seconds(usages):
    return mean(usage.cpu_seconds for usage in usages)


def measure_workers(workers, post_count):
    """`workers` maps a name to a stream and a command. Start-up and the end of the backlog are not timed.

    The worker with the least output runs next, so all of them span the same period.
    """
    with ExitStack() as stack:
        processes, first_samples, initial_counts = {}, {}, {}

        def run_slice(name, seconds=SLICE_SECONDS):
            process, stream = processes[name], workers[name][0]
            assert process.run_slice(seconds) is None, f"{name} exited"
            output_count = sum(stream.get_end_offsets(stream.output).values()) - initial_counts[name]
            return output_count, process.get_cpu_seconds(), process.wall_seconds

        for name, (stream, command) in workers.items():
            initial_counts[name] = sum(stream.get_end_offsets(stream.output).values())
            processes[name] = stack.enter_context(SlicedProcess(command, stream.directory))
            while not (sample := run_slice(name, 0.1))[0]:
                pass
            first_samples[name] = sample
        samples = dict(first_samples)
        while samples[name := min(samples, key=samples.get)][0] < 0.85 * post_count:
            samples[name] = run_slice(name)
        figures = {}
        for name, sample in samples.items():
            count, cpu_seconds, wall_seconds = (
                end - start for start, end in zip(first_samples[name], sample, strict=True)
            )
            figures[name] = {
                "tweets_a_CPU_second": count / cpu_seconds,
                "tweets_a_second": count / wall_seconds,
                "peak_MB": processes[name].peak_megabytes,
            }
        return figures
