"""Times the operations of graph networks on a GPU, against cuSPARSE and PyTorch.

Each file is a square CSR matrix from scipy.sparse.save_npz. Kernels are timed with CUDA events behind a full queue, and
whole steps by the clock. Every result is checked against the baseline's.
"""

import argparse
import ctypes
import functools
import math
import statistics
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

import gossamer
from gossamer.torch import attention, from_edge_index, sddmm, spmm

WIDTH, HEADS = 128, 4


class Graph:
    def __init__(self, path):
        arrays = np.load(path)
        self.name, self.nodes = Path(path).stem, int(arrays["shape"][0])
        self.offsets, self.sources = (torch.from_numpy(arrays[name]).cuda().int() for name in ("indptr", "indices"))
        self.targets = torch.repeat_interleave(self.offsets.diff())
        # Rows that add up to about 1, with values that bfloat16 holds.
        self.values = (1 / self.offsets.diff()[self.targets]).bfloat16().float()
        self.matrix = gossamer.Matrix((self.values, self.sources, self.offsets), shape=(self.nodes, self.nodes))

    def dense(self, dtype, *shape):
        return torch.randn(self.nodes, *shape, dtype=dtype, device="cuda")

    def tensor(self, dtype):
        return torch.sparse_csr_tensor(self.offsets, self.sources, self.values.to(dtype), (self.nodes, self.nodes))


class CuSparse:
    """Its generic API, since torch does not let us choose the algorithm. Preprocessing is not timed."""

    TYPES = {torch.float32: 0, torch.float16: 2, torch.bfloat16: 14}

    def __init__(self):
        self.library = ctypes.CDLL("libcusparse.so.12")
        self.handle = self.create("Create")
        self.one, self.zero = (ctypes.pointer(ctypes.c_float(x)) for x in (1, 0))

    def call(self, name, *arguments):
        pointers = (ctypes.c_void_p(x.data_ptr()) if torch.is_tensor(x) else x for x in arguments)
        if status := getattr(self.library, f"cusparse{name}")(*pointers):
            raise NotImplementedError(f"cusparse{name} returned {status}")

    def create(self, name, *arguments):
        self.call(name, ctypes.byref(made := ctypes.c_void_p()), *arguments)
        return made

    def dense(self, x):
        by_rows = x.stride(1) == 1
        sizes = map(ctypes.c_int64, (*x.shape, x.stride(0 if by_rows else 1)))
        return self.create("CreateDnMat", *sizes, x, self.TYPES[x.dtype], 2 if by_rows else 1)

    def sparse(self, graph, values):
        sizes = map(ctypes.c_int64, (graph.nodes, graph.nodes, len(values)))
        return self.create("CreateCsr", *sizes, graph.offsets, graph.sources, values, 2, 2, 0, self.TYPES[values.dtype])

    def fastest(self, name, describe, algorithms):
        times = []
        for algorithm in algorithms:
            a, b, c = describe()
            arguments = self.handle, 0, 0, self.one, a, b, self.zero, c, 0, algorithm
            try:
                self.call(f"{name}_bufferSize", *arguments, ctypes.byref(size := ctypes.c_size_t()))
                buffer = torch.empty(size.value + 1, dtype=torch.uint8, device="cuda")
                self.call(f"{name}_preprocess", *arguments, buffer)
                times.append(device_time(functools.partial(self.call, name, *arguments, buffer), warm_up=1))
            except NotImplementedError:
                continue
        return min(times, default=math.inf)


def device_time(call, warm_up=10, repeats=4):
    """In milliseconds. The GPU is kept busy while the calls are queued, so that Python's time does not count."""
    for _ in range(warm_up):
        call()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(repeats + 1)]
    torch.cuda._sleep(2_000_000)
    for event in events:
        call()
        event.record()
    torch.cuda.synchronize()
    return statistics.median(map(torch.cuda.Event.elapsed_time, events, events[1:]))


def clock_times(*calls, warm_up=10, seconds=0.3):
    """The best of each, in milliseconds. They alternate, since the host's speed changes from moment to moment."""

    def once(call):
        torch.cuda.synchronize()
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        return 1e3 * (time.perf_counter() - start)

    for call in calls:
        for _ in range(warm_up):
            call()
    rounds, end = [], time.perf_counter() + seconds
    while time.perf_counter() < end:
        rounds.append([min(once(call) for _ in range(3)) for call in calls])
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_bytes(call):
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return torch.cuda.max_memory_allocated() - before


def check(ours, theirs, tolerance=0.02):
    error = torch.dist(ours.float(), theirs.float()) / theirs.float().norm()
    assert error < tolerance, f"the results differ by {error:.3g}"


def type_name(dtype):
    return str(dtype).removeprefix("torch.")


def time_spmm(graph):
    baseline, values = CuSparse(), graph.values.bfloat16()
    for width in (64, 128, 256):
        x, y = (graph.dense(torch.bfloat16, width) for _ in range(2))
        ours = device_time(lambda x=x: graph.matrix @ x)
        theirs = baseline.fastest(
            "SpMM", lambda x=x, y=y: (baseline.sparse(graph, values), baseline.dense(x), baseline.dense(y)), (4, 12, 6)
        )
        check(graph.matrix @ x, y, tolerance=0.1)  # cuSPARSE rounds the parts of a long row one by one.
        yield "SpMM, bfloat16", f"{width} columns", ours, theirs


def time_sddmm(graph):
    baseline = CuSparse()

    def their_time(u, v, expected, operands, result):
        a, b, c = u.to(operands), v.to(operands), graph.values.to(result, copy=True)
        found = baseline.fastest(
            "SDDMM", lambda: (baseline.dense(a), baseline.dense(b.T), baseline.sparse(graph, c)), (0,)
        )
        if found < math.inf:
            check(expected, c)
        return found

    # cuSPARSE has no SDDMM that is all bfloat16, so it gets the fastest of the nearest types that it has.
    halves = (torch.float16, torch.float16), (torch.float16, torch.float32), (torch.bfloat16, torch.float32)
    for dtype, their_types in ((torch.float32, [(torch.float32, torch.float32)]), (torch.bfloat16, halves)):
        for width in (64, 128, 256):
            u, v = graph.dense(dtype, width), graph.dense(dtype, width)
            ours, values = device_time(lambda u=u, v=v: sddmm(graph.matrix, u, v)), sddmm(graph.matrix, u, v)
            theirs = min(their_time(u, v, values, *types) for types in their_types)
            yield f"SDDMM, {type_name(dtype)}", f"{width} columns", ours, theirs


def time_training(graph):
    """A step of three graph convolutions, with a cross-entropy loss and plain gradient descent."""
    labels = torch.randint(WIDTH, (graph.nodes,), device="cuda")

    def train(a, x):
        torch.manual_seed(0)
        layers = [torch.nn.Linear(WIDTH, WIDTH, device="cuda", dtype=x.dtype) for _ in range(3)]
        parameters = [parameter for layer in layers for parameter in layer.parameters()]

        def step():
            y = a @ layers[2]((a @ layers[1]((a @ layers[0](x)).relu())).relu())
            gradients = torch.autograd.grad(torch.nn.functional.cross_entropy(y, labels), parameters)
            with torch.no_grad():
                torch._foreach_add_(parameters, gradients, alpha=-0.01)
            return y

        return step

    for dtype in (torch.float32, torch.bfloat16):
        x = graph.dense(dtype, WIDTH)
        ours, theirs = train(graph.matrix, x), train(graph.tensor(dtype), x)
        check(ours(), theirs(), tolerance=0.1)
        yield f"training step, {type_name(dtype)}", "", *clock_times(ours, theirs, warm_up=4)


def scatter_attention(sources, targets, q, k, v):
    scores = (q[targets].float() * k[sources]).sum(-1) * q.shape[-1] ** -0.5
    top = scores.new_full(q.shape[:2], -torch.inf)
    top = top.scatter_reduce(0, targets[:, None].expand_as(scores), scores.detach(), "amax")
    weights = (scores - top[targets]).exp()
    weights = weights / torch.zeros_like(top).index_add_(0, targets, weights)[targets]
    return weights.new_zeros(q.shape).index_add_(0, targets, weights[..., None] * v[sources]).to(v.dtype)


@functools.cache
def compiled_attention():
    # With three dimensions, the grid of a kernel over ten million edges is too large to launch.
    compiled = torch.compile(scatter_attention, options={"triton.max_tiles": 2})

    def call(*tensors):
        for x in tensors:
            torch._dynamo.mark_dynamic(x, 0)
        return compiled(*tensors)

    return call


def baseline_attention(graph):
    """A graph of 2^24 edges or more goes in blocks of rows, since the compiled code does not end on it whole."""
    count = len(graph.sources) // 2**24 + 1
    rows = -(-graph.nodes // count)
    blocks = []
    for first in range(0, graph.nodes, rows):
        edges = slice(graph.offsets[first], graph.offsets[min(first + rows, graph.nodes)])
        blocks.append((graph.sources[edges].long(), graph.targets[edges].long() - first))

    def in_blocks(q, k, v):
        parts = zip(blocks, q.split(rows), strict=True)
        return torch.cat([compiled_attention()(*edges, part.clone(), k, v) for edges, part in parts])

    return in_blocks if count > 1 else functools.partial(compiled_attention(), *blocks[0])


def time_attention(graph, dtype=torch.bfloat16):
    *operands, gradient = (graph.dense(dtype, HEADS, WIDTH // HEADS).requires_grad_() for _ in range(4))

    def step(function):
        return lambda: torch.autograd.grad(function(*operands), operands, gradient)

    ours, theirs = step(functools.partial(attention, graph.matrix)), step(baseline_attention(graph))
    check(ours()[0], theirs()[0], tolerance=0.1)
    yield f"attention, {type_name(dtype)}", "", *clock_times(ours, theirs)
    peaks = peak_bytes(ours) / 1e6, peak_bytes(theirs) / 1e6
    yield "attention, MB", "", *peaks
    results = 4 * gradient.nbytes / 1e6
    yield "attention, MB less results", "", *(peak - results for peak in peaks)


def time_new_graph(graph, count=500_000):
    """The edges into the first nodes in shuffled order, renumbered as a sampler would."""
    edges = torch.stack((graph.sources[:count].long(), graph.targets[:count].long()))
    nodes, edges = edges.unique(return_inverse=True)
    edges = edges[:, torch.randperm(edges.shape[1], device="cuda")]
    shape = int(edges[1].max()) + 1, len(nodes)
    x = torch.randn(shape[1], WIDTH, device="cuda", requires_grad=True)
    gradient, ones = torch.randn(shape[0], WIDTH, device="cuda"), torch.ones(edges.shape[1], device="cuda")
    products = (
        lambda: spmm(from_edge_index(edges, shape), x),
        lambda: x.new_zeros(shape[0], WIDTH).index_add_(0, edges[1], x.index_select(0, edges[0])),
        lambda: torch.sparse_coo_tensor(edges.flip(0), ones, shape) @ x,
        lambda: torch.sparse_coo_tensor(edges.flip(0), ones, shape).to_sparse_csr() @ x,
    )
    ours, *theirs = (lambda product=product: torch.autograd.grad(product(), x, gradient)[0] for product in products)
    check(ours(), theirs[0]())
    our_time, *their_times = clock_times(ours, *theirs, warm_up=3)
    yield "new graph", "", our_time, min(their_times)


CASES = {
    "spmm": time_spmm,
    "sddmm": time_sddmm,
    "training": time_training,
    "new-graph": time_new_graph,
    "attention": time_attention,
}


def report(graphs, cases):
    warnings.filterwarnings("ignore", "Sparse ")
    for case in cases:
        ratios = defaultdict(list)
        for graph in graphs:
            for name, detail, ours, theirs in CASES[case](graph):
                ratios[name].append(theirs / ours)
                print(
                    f"{name:26} {graph.name:12} {detail:12} {ours:9.3f} {theirs:9.3f} {theirs / ours:6.2f}x", flush=True
                )
        for name, found in ratios.items():
            print(f"{name}: mean {statistics.geometric_mean(found):.2f}x, worst {min(found):.2f}x", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}: Gossamer's ms, the baseline's, and the ratio")
    report([Graph(path) for path in options.files], options.cases)
