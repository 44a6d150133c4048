"""Tells whether a folder is on a file system that several machines share."""

from pathlib import Path
from typing import NamedTuple

import psutil

_NETWORK_TYPES = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "lustre", "gpfs", "beegfs", "ceph"}
    | {"panfs", "wekafs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.sshfs"}
)
# With these, a file lock binds only the machine that takes it.
_LOCAL_LOCKS = frozenset(
    {"nolock", "nolocks", "local_lock=all", "local_lock=posix", "localflock", "nobrl"}
    | {"afs", "fuse.sshfs"}
)


class NetworkMount(NamedTuple):
    locks_are_shared: bool


def network_mount(folder: Path) -> NetworkMount | None:
    folder = folder.resolve()
    if folder.drive.startswith("\\\\"):  # a Windows share, to which a mapped drive also resolves
        return NetworkMount(locks_are_shared=True)
    above = [
        one for one in psutil.disk_partitions(all=True) if folder.is_relative_to(one.mountpoint)
    ]
    # The deepest mount holds the folder. Of several at one place, such as autofs's, the last does.
    mount = max(reversed(above), key=lambda one: len(one.mountpoint), default=None)
    if mount is None or mount.fstype not in _NETWORK_TYPES:
        return None
    return NetworkMount(_LOCAL_LOCKS.isdisjoint([mount.fstype, *mount.opts.split(",")]))
