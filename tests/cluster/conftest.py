"""A real Slurm of one node, on loopback, with all its files and ports its own."""

import getpass
import os
import shutil
import socket
import subprocess

import pytest

from harness import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def configuration(folder):
    user, host = getpass.getuser(), socket.gethostname().split(".")[0]
    return f"""
        ClusterName=mlrace-test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={free_port()}
        SlurmdPort={free_port()}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        SlurmUser={user}
        SlurmdUser={user}
        AuthInfo=socket={folder}/munge.socket
        StateSaveLocation={folder}
        SlurmdSpoolDir={folder}
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        MailProg=/bin/true
        SchedulerParameters=batch_sched_delay=0,sched_interval=1
        SlurmdParameters=config_overrides
        NodeName=node7 NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
        DefMemPerNode=100
        MaxArraySize=8
        PartitionName=usual Nodes=node7 Default=YES
        PartitionName=other Nodes=node7
    """


class Slurm:
    def __init__(self, folder):
        self.folder = folder
        self.env = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons = []

    def __call__(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def queue(self, fields="%K"):
        return self("squeue", "--array", "--noheader", f"--format={fields}").splitlines()

    def start(self, name, *arguments):
        program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, f"{name} is not installed"
        self.daemons.append(subprocess.Popen([program, *arguments], env=self.env))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    (folder / "slurm.conf").write_text(configuration(folder))
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    slurm = Slurm(folder)
    try:
        paths = [f"--{option}={folder}/munge.{end}" for option, end in files.items()]
        slurm.start("munged", "--foreground", "--force", *paths)
        wait_until((folder / "munge.socket").exists)
        slurm.start("slurmctld", "-D")
        wait_until(lambda: "UP" in slurm("scontrol", "ping"))
        slurm.start("slurmd", "-D", "-N", "node7")
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%t").strip() == "idle")
        yield slurm
    finally:
        for daemon in reversed(slurm.daemons):
            daemon.terminate()
            daemon.wait()


@pytest.fixture
def slurm(cluster, mlrace):
    mlrace.env["SLURM_CONF"] = cluster.env["SLURM_CONF"]
    yield cluster
    cluster("scancel", "--me")
    wait_until(lambda: not cluster.queue())
