"""Several hosts on one machine: each has its own network, name and mounts."""

import subprocess
from contextlib import ExitStack, contextmanager

import pytest
from support import IS_ROOT, NOBODY, User

ADDRESSES = {"alpha": "10.0.0.1", "beta": "10.0.0.2"}


class Host(User):
    """A user who is logged in there. All hosts see the same folder, as on a cluster."""

    def __init__(self, user, name, holder):
        super().__init__(user.folder, user.tools, None)
        self.name, self.holder, self.login = name, holder, user.uid
        self.started = user.started
        self.own = user.own

    def entry(self, uid=None):
        ids = ["--setuid", str(uid), "--setgid", str(uid)] if uid else []
        return [
            "nsenter",
            "--target",
            str(self.holder.pid),
            "--net",
            "--uts",
            "--mount",
            "--root",
            *ids,
        ]

    def start(self, *command, as_root=False, **how):
        entry = self.entry(None if as_root else self.login)
        return super().start(*entry, "env", "-C", self.folder, *command, **how)

    def configure(self, script):
        self.run("sh", "-ec", script, as_root=True)

    def add_own_disk(self, name):
        """A folder whose contents the other hosts do not see."""
        self.configure(f"mount -t tmpfs -o mode=1777,size=16m none {self.make_folder(name)}")
        return self.folder / name


@contextmanager
def holder_of_namespaces():
    command = ["unshare", "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("namespaces are not allowed here")
        yield holder


@contextmanager
def two_hosts(user):
    """They are joined to each other and to nothing else."""
    if not IS_ROOT:
        pytest.skip("making hosts needs root")
    names = "".join(f"{address} {name}\n" for name, address in ADDRESSES.items())
    hosts_file = user.write("hosts", f"127.0.0.1 localhost\n{names}")
    accounts = user.write(
        "passwd", f"root:*:0:0::/root:/bin/sh\nuser:*:{NOBODY}:{NOBODY}::{user.home}:/bin/sh\n"
    )
    with ExitStack() as stack:
        alpha, beta = hosts = [
            Host(user, name, stack.enter_context(holder_of_namespaces())) for name in ADDRESSES
        ]
        alpha.configure(f"ip link add wire type veth peer name wire netns {beta.holder.pid}")
        for host in hosts:
            host.configure(
                f"hostname {host.name}; ip address add {ADDRESSES[host.name]}/24 dev wire;"
                "ip link set lo up; ip link set wire up; mount -t tmpfs none /dev/shm;"
                "mount -t sysfs none /sys;"  # MPI finds the network there
                f"mount --bind {hosts_file} /etc/hosts; mount --bind {accounts} /etc/passwd"
            )
        yield hosts


def serve_ssh(user, host):
    """Lets the user log in to that host, by its name or as "board"."""
    keys = user.make_folder("home/.ssh")
    user.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / "id_ed25519")
    key = (keys / "id_ed25519.pub").read_text()
    user.write("home/.ssh/known_hosts", f"[{host.name}]:2222 {key}")
    user.write(
        "home/.ssh/config", f"Port 2222\nHost board\nHostName {host.name}\nRequestTTY force\n"
    )
    settings = user.write(
        "sshd_config",
        f"ListenAddress {host.name}:2222\nHostKey {keys}/id_ed25519\nPidFile none\n"
        f"AuthorizedKeysFile {keys}/id_ed25519.pub\nStrictModes no\n"
        "KexAlgorithms curve25519-sha256\n",
    )
    sshd = host.start("/usr/sbin/sshd", "-D", "-e", "-f", settings)
    assert "listening" in sshd.stderr.readline()
    return sshd
