"""AE-DenseNet in PyTorch eager on one thread, with Crackle's weights."""

import json

import torch
import torch.nn.functional as F
from peer import cpu_seconds, serve

torch.set_num_threads(1)
BATCHES = [1, 2, 4, 8, 16, 32]
job = {}


class DenseNet(torch.nn.Module):
    def __init__(self, weights, layers):
        super().__init__()
        self.learnt = torch.nn.ParameterList()
        self.weights = {name: torch.tensor(values, dtype=torch.float32) for name, values in weights.items()}
        self.stem = self.parameter("stem.kernel", lambda w: w.view(-1, 1, 64))
        self.stem_norm = self.norm("stem", ["stem"])
        self.blocks = []
        for block in ("block1", "block2", "block3"):
            groups, dense = [block], []
            for name in (f"{block}.layer{i + 1}" for i in range(layers)):
                dense.append((self.norm(name, groups), self.kernel(name, groups, 3)))
                groups = [*groups, name]
            transition = self.kernel(f"transition{block[-1]}", groups, 1) if block != "block3" else None
            self.blocks.append((dense, self.norm(block, groups), transition))
        self.bias = self.parameter("head.bias")
        self.head = self.parameter("head.kernel", lambda w: w.view(-1, len(self.bias)).T)
        self.level = self.parameter("head.level")

    def parameter(self, name, shaped=lambda w: w):
        self.learnt.append(torch.nn.Parameter(shaped(self.weights[name]).contiguous()))
        return self.learnt[-1]

    def statistic(self, groups, which):
        return torch.cat([self.weights[f"{group}.{which}"] for group in groups])

    def kernel(self, name, groups, taps):
        channels = len(self.statistic(groups, "mean"))
        return self.parameter(f"{name}.kernel", lambda w: w.view(taps, -1, channels).permute(1, 2, 0))

    def norm(self, name, groups):
        mean, variance = self.statistic(groups, "mean"), self.statistic(groups, "deviation") ** 2 - 1e-5
        return mean, variance, torch.ones_like(mean), self.parameter(f"{name}.shift")

    def activate(self, x, norm):
        mean, variance, scale, shift = norm
        running = (None, None) if self.training else (mean, variance)
        return F.relu_(F.batch_norm(x, *running, scale, shift, self.training))

    def forward(self, waveforms, levels):
        x = F.conv1d(waveforms[:, None], self.stem, stride=4, padding=30)
        x = self.activate(F.max_pool1d(x, 2), self.stem_norm)
        for dense, last_norm, transition in self.blocks:
            for norm, kernel in dense:
                x = torch.cat([x, F.conv1d(self.activate(x, norm), kernel, padding=1)], 1)
            x = self.activate(x, last_norm)
            if transition is not None:
                x = F.conv1d(F.avg_pool1d(x, 4), transition)
        return F.linear(x.mean(2), self.head, self.bias) + levels[:, None] * self.level


def prepare(path):
    """Loads the weights and inputs, and returns the fastest batch size for inference."""
    with open(path) as file:
        job.update(json.load(file))
    job["levels"] = torch.tensor(job["levels"])
    for name in ("waveforms", "targets"):
        job[name] = torch.tensor(job[name], dtype=torch.float32).view(len(job["levels"]), -1)
    job["frozen"] = DenseNet(job["weights"], job["layers"]).eval()
    job["learner"] = DenseNet(job["weights"], job["layers"]).train()
    job["adam"] = torch.optim.Adam(job["learner"].parameters(), job["learningRate"], fused=True)
    job["batch"] = min(BATCHES, key=lambda batch: min(cpu_seconds(lambda: logits(batch)) for _ in range(3)))
    return job["batch"]


@torch.inference_mode()
def logits(batch):
    batches = zip(job["waveforms"].split(batch), job["levels"].split(batch))
    return torch.cat([job["frozen"](*inputs) for inputs in batches])


def infer():
    return cpu_seconds(lambda: logits(job["batch"]))


def outputs():
    return logits(job["batch"]).flatten().tolist()


def epoch(batch):
    """The loss of each step."""
    losses = []
    for waveforms, levels, targets in zip(*(job[name].split(batch) for name in ("waveforms", "levels", "targets"))):
        loss = F.cross_entropy(job["learner"](waveforms, levels), targets)
        job["adam"].zero_grad()
        loss.backward()
        job["adam"].step()
        losses.append(loss.item())
    return losses


def train(batch):
    return cpu_seconds(lambda: epoch(batch))


serve(prepare, infer, outputs, epoch, train)
