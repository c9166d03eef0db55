import os

import pytest

from edge_assistant.inference.cores import default_threads

PAIRED = {f"sys/devices/system/cpu/cpu{i}/topology/thread_siblings_list": f"{i % 4},{i % 4 + 4}" for i in range(8)}
VERSION_1 = {"proc/self/cgroup": "4:cpu,cpuacct:/docker/a", "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("allowed", "files", "threads"),
    [
        (range(8), PAIRED, 4),
        ({1, 2, 5}, PAIRED, 2),
        ({1, 2, 5}, {}, 3),
        (range(8), {"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "max 100000"}, 8),
        (range(8), {"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.max": "50000 100000"}, 1),
        (range(8), {"proc/self/cgroup": "0::/a/b", "sys/fs/cgroup/a/cpu.max": "300000 100000"}, 3),
        (range(8), VERSION_1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "200000"}, 2),
        (range(8), VERSION_1 | {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "-1"}, 8),
    ],
)
def test_threads_stay_within_affinity_and_quota(tmp_path, monkeypatch, allowed, files, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: allowed, raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert default_threads(tmp_path) == threads
