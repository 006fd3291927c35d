"""Fork a run's jobs from one process that has made their imports.

Importing scipy, scikit-learn and tigramite takes longer than most jobs' work. So while Snakemake
runs jobs on this machine, a job's script asks the server to run it, and only supervises. The
server imports none of the user's modules, and each job still has a process of its own.
"""

import atexit
import gc
import json
import os
import runpy
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

ADDRESS_VARIABLE = "MARKOVSCOPE_FORK_SERVER"
"""The server's socket. Set it to nothing, and each job makes its own imports."""

# For each rule, what its job imports late, beside the module of the rule's name in this package.
_LATE_IMPORTS = {
    "train": ("markovscope.agents.compiled.trainer", "gymnasium.envs.classic_control"),
    "roll_out": ("gymnasium.envs.classic_control",),
    "run_pcmci": (),
    "score_mvs": ("scipy.special",),
    "measure_gain": ("lightgbm",),
    "apply_measure": (),
}
# What Snakemake's preamble and every script import.
_SCRIPT_IMPORTS = ("snakemake.iocontainers", "snakemake.logging", f"{__package__}.supervision")
# These run no code of the user's, which might count on Python to close its files at exit.
_ONLY_OUR_CODE = ("run_pcmci", "score_mvs", "measure_gain")
# Libraries read these on import. Snakemake sets them to a job's threads.
_THREAD_LIMITS = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")

is_forked_job = False


def start() -> None:
    """Start a server that lasts as long as this process, for the jobs that it starts."""
    if ADDRESS_VARIABLE in os.environ:
        return
    folder = tempfile.mkdtemp(prefix="markovscope-")  # which nobody else can enter
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    limits = [*(f"{library}_NUM_THREADS" for library in _THREAD_LIMITS), "VECLIB_MAXIMUM_THREADS"]
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:  # the path may be too long
        listener.bind(f"{folder}/jobs")
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as s; s.serve({listener.fileno()})"],
            env=os.environ | dict.fromkeys(limits, "1"),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
        atexit.register(server.communicate)
        os.environ[ADDRESS_VARIABLE] = listener.getsockname()


def request(snakemake: Any) -> tuple[int, Callable[[], int]] | None:
    """Have the server run the current script.

    Returns the job's process id and a function that waits for its exit status, or None if no
    server takes this job.
    """
    address = os.environ.get(ADDRESS_VARIABLE)
    if not address or snakemake.rule not in _LATE_IMPORTS or snakemake.threads != 1:
        return None
    job = [snakemake.rule, sys.argv[0], str(Path.cwd()), sys.path, dict(os.environ)]
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps(job).encode() + b"\n")
        answers = connection.makefile()
        job_id = int(answers.readline())

        def wait() -> int:
            if status := answers.readline():
                return int(status)
            with suppress(ProcessLookupError):  # the server has died, and the job is its orphan
                os.kill(job_id, signal.SIGKILL)
            return -signal.SIGKILL

        return job_id, wait
    return None


def serve(descriptor: int) -> None:
    """Answer requests on a listening socket until standard input closes."""
    global is_forked_job
    if job := _fork_jobs(socket.socket(fileno=descriptor)):
        is_forked_job = True
        rule, script, folder, sys.path[:], environment = job
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        runpy.run_path(script, run_name="__main__")
        if rule in _ONLY_OUR_CODE:  # taking the imported modules apart costs as much as a short job
            sys.stdout.flush()
            os._exit(0)


def _fork_jobs(listener: socket.socket) -> list[Any] | None:
    """Returns the request in each job's process, and at last None in the server's."""
    clients: dict[int, socket.socket] = {}

    def report_endings(*_: object) -> None:
        with suppress(ChildProcessError):
            while (ending := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(OSError, KeyError), clients.pop(ending[0]) as client:
                    client.sendall(b"%d\n" % os.waitstatus_to_exitcode(ending[1]))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the jobs heed it, and Snakemake then ends us
    signal.signal(signal.SIGCHLD, report_endings)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client = listener.accept()[0]
        with client.makefile() as lines:
            line = lines.readline()
        if not line.endswith("\n"):  # its client was killed
            continue
        job: list[Any] = json.loads(line)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until `clients` has the job
        for module in (*_SCRIPT_IMPORTS, f"{__package__}.{job[0]}", *_LATE_IMPORTS[job[0]]):
            with suppress(Exception):  # the job meets the same error, and logs it
                import_module(module)
        gc.freeze()  # or each job's collector would touch, and so copy, all that we hold
        if not (job_id := os.fork()):
            for each in (listener, client, *clients.values()):
                each.close()
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            return job
        clients[job_id] = client
        with suppress(OSError):
            client.sendall(b"%d\n" % job_id)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    return None
