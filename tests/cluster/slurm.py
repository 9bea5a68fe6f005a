"""A real SLURM with one node, on loopback, with all its files in a temporary folder."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support import run

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=test Nodes=node Default=YES
"""


def wait_for(condition, what, seconds=400, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def queue(variables):
    return run("squeue", "--noheader", "--format", "%i %j %T", **variables).stdout


@contextmanager
def private_slurm():
    """Yield the variables that make SLURM's commands use it."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    programs = {name: shutil.which(name, path=path) for name in ("munged", "slurmctld", "slurmd")}
    if not all(programs.values()) or os.geteuid():
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
        text = CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        (folder / "slurm.conf").write_text(text)
        variables = {"SLURM_CONF": str(folder / "slurm.conf"), "GLOO_SOCKET_IFNAME": "lo"}

        def start(program, *options):
            log = stack.enter_context((folder / f"{program}.log").open("w"))
            command = [programs[program], *options]
            daemon = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
            stack.callback(daemon.wait, 60)
            stack.callback(daemon.terminate)

        files = {
            "key-file": "key",
            "socket": "munge.socket",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        start("munged", "-F", "-f", *(f"--{key}={folder / file}" for key, file in files.items()))
        wait_for((folder / "munge.socket").exists, "munged", 30)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")

        def is_idle():
            state = subprocess.run(
                ["sinfo", "-ho%T"], env=os.environ | variables, capture_output=True
            )
            return state.stdout.strip() == b"idle"

        wait_for(is_idle, "SLURM", 60)
        try:
            yield variables
        finally:
            run("scancel", "--partition", "test", **variables)
            wait_for(lambda: not queue(variables), "the jobs to end", 90)
