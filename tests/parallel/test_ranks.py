import os
import socket
import subprocess
import sys
from itertools import count

import pytest
import torch

from plantcept import PlantceptError
from plantcept.models.runs import Run
from plantcept.training.clock import Clock
from plantcept.training.folder import claimed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="signals and the loopback's name are Linux's")

# With the seed 0, torch's seed tells the step and the rank.
WITNESS = """
import os, signal, torch
from torch import nn
from plantcept.interfaces import Backbone

class Witness(nn.Module, Backbone):
    out_channels = 8

    def __init__(self, in_channels):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(in_channels, 8), nn.BatchNorm1d(8), nn.Dropout(0.1))

    def forward(self, point):
        if not self.training:
            assert not torch.distributed.is_initialized() or torch.distributed.get_rank() == 0
            return self.layers(point.feat)
        step, rank = divmod(torch.initial_seed(), 2)
        with open(f"{os.environ['WITNESS']}/rank-{rank}", "a") as file:
            weight, seen = self.layers[0].weight.double().sum().item(), point.feat.sum().item()
            print(step, weight, seen, len(point.offset), file=file)
        if number := os.environ.get(f"SIGNAL_{step}_{rank}"):
            signal.raise_signal(signal.Signals[number])
        return self.layers(point.feat) * (torch.nan if (step, rank) == (2, 1) else 1)
"""


@pytest.fixture
def site(install, monkeypatch, tmp_path):
    monkeypatch.setenv("WITNESS", str(tmp_path))
    return install("plantcept-witness", WITNESS, {"backbones": {"witness": "Witness"}})


def witnessed(file):
    return list(zip(*(map(float, line.split()) for line in file.read_text().splitlines()), strict=True))


def test_two_processes_keep_in_step_and_resume_under_torchrun(site, quick, tmp_path, monkeypatch, capfd):
    threads, ticks = torch.get_num_threads(), count()
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "spent", property(lambda _: 0.01 * next(ticks)))  # only the leader's clock
        whole = quick(model="witness", devices=2, batch=5, steps=None, minutes=0.03, out=tmp_path / "whole")
    (steps, weights, inputs, clouds), other = witnessed(tmp_path / "rank-0"), witnessed(tmp_path / "rank-1")
    assert steps == other[0] == tuple(range(whole.plan.steps)) and len(steps) > 6 and len(whole.plan.pace) > 1
    assert weights == other[1] and not set(inputs) & set(other[2])
    assert (set(clouds), set(other[3])) == ({3 + 1}, {2 + 1})  # their shares, and a sketch
    assert weights[2] == weights[3] and len(set(weights)) == len(steps) - 1  # one rank's NaN is skipped by both
    printed, warned = capfd.readouterr()
    assert printed.count("plan, for 2 processes") == 1 and "rank1" not in warned
    assert torch.get_num_threads() == threads and not torch.distributed.is_initialized()

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match=r"--resume .* --devices 2"):
        patch.setenv("SIGNAL_4_1", "SIGTERM")
        quick(plan=whole.folder, devices=2, batch=None, steps=None)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    launch = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}".split()
    variables = {"PYTHONPATH": str(site), "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": str(whole.hardware["threads"])}
    command = [sys.executable, *launch, "-m", "plantcept", "train", "--resume", tmp_path / "run", "--device", "cpu"]
    printed = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.count("resuming at step 5") == printed.count("Next: plantcept segment") == 1
    resumed = Run.open(tmp_path / "run")
    (plant,) = resumed.plan.validation_plants
    assert sorted(each["name"] for each in resumed.scores["per_scan"]) == [f"train/{plant}_D02", f"train/{plant}_D04"]
    assert (resumed.folder / "weights.safetensors").read_bytes() == (whole.folder / "weights.safetensors").read_bytes()


def test_a_killed_process_stops_the_run_which_one_process_can_finish(site, quick, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(PlantceptError, match=r"device 1: its process was killed"):
        patch.setenv("SIGNAL_1_1", "SIGKILL")
        quick(model="witness", devices=2, batch=None, points=4096)
    run = quick(model="witness", batch=None, resume=True)
    assert run.finished and (run.plan.batch, run.plan.reasons["batch"]) == (4, "2 for each of 2 devices")


def test_mistakes_are_refused(quick, tmp_path):
    with pytest.raises(PlantceptError, match="--devices must be"):
        quick(devices=0)
    with pytest.raises(PlantceptError, match="--batch of 1 cannot be shared"):
        quick(devices=2, batch=1, from_scratch=True)
    with claimed(tmp_path / "run"), pytest.raises(PlantceptError, match="another training"):
        quick(devices=2)
