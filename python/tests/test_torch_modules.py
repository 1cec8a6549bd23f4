"""A Matrix as a module's buffer, and whole models that are compiled, exported, saved and loaded."""

import copy
import io
import runpy
import weakref
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.testing import assert_close  # noqa: E402

import gossamer  # noqa: E402
from gossamer.torch import attention, from_edge_index, sddmm, softmax, spmm  # noqa: E402

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore:The given buffer is not writable"
)


def graph(seed, nodes=6, device="cpu"):
    edges = np.random.default_rng(seed).integers(0, nodes, (2, 2 * nodes + 3))
    return from_edge_index(torch.tensor(edges, device=device), (nodes, nodes))


def every_operator(a, x):
    heads = x.unflatten(1, (2, 2))
    y = attention(a, heads, heads, heads).flatten(1)
    y = spmm(a, y, softmax(a, sddmm(a, x, y)), "max") + spmm(a.T, torch.stack((x, y)), reduce="mean").sum(0)
    return a @ y


class Model(torch.nn.Module):
    def __init__(self, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.register_buffer("a", graph(seed))
        self.linear = torch.nn.Linear(4, 4)

    def forward(self, x):
        return every_operator(self.a, self.linear(x))


def features(place, nodes=6):
    return place.dense(np.random.default_rng(1).normal(size=(nodes, 4)).astype("float32"))


def with_gradient(function, x):
    y = function(x := x.detach().requires_grad_())
    return y, torch.autograd.grad(y.float().square().sum(), x)


def reloaded(x, package=torch, **options):
    file = io.BytesIO()
    package.save(x, file)
    file.seek(0)
    return package.load(file, **options)


def test_a_buffer_follows_its_module(torch_place):
    model, x = Model().to(torch_place.device), features(torch_place)
    assert model.a.device == torch_place.device
    assert all(torch.is_tensor(buffer) for buffer in model.buffers())
    expected = model(x)
    assert_close(model.double()(x.double()).float(), expected)
    assert model.a.dtype == "float64"
    assert model.bfloat16()(x.bfloat16()).dtype == torch.bfloat16
    assert model.to(torch.float16)(x.half()).dtype == torch.float16
    assert model.share_memory().cpu().a.device == "cpu"
    model.a = graph(1, nodes=7)
    assert torch.nn.Sequential(model).double().state_dict()["0.a"].shape == (7, 7)
    model.a = None
    assert model.a is None
    alive = weakref.ref(model)
    del model
    assert alive() is None


def test_a_buffer_is_saved_loaded_and_copied(torch_place):
    model, x = Model().to(torch_place.device), features(torch_place)
    weights = torch.arange(15.0, device=x.device)
    state = reloaded(model.state_dict())
    others = [Model(1).to(x.device), Model(2).to(x.device), copy.deepcopy(model), reloaded(model, weights_only=False)]
    others[0].load_state_dict(state)
    others[1].load_state_dict(state, assign=True)
    for other in others:
        assert torch.equal(other(x), model(x))
        assert torch.equal(spmm(other.a, x, weights), spmm(model.a, x, weights))
        assert (other.double().a.dtype, model.a.dtype) == ("float64", "float32")
    with pytest.raises(RuntimeError, match="size mismatch for a"):
        model.load_state_dict(state | {"a": graph(0, nodes=7)})


@pytest.mark.parametrize("torch_place", ["torch_cpu"], indirect=True)
def test_workers_of_a_data_loader_build_graphs(torch_place):
    x = features(torch_place)
    loader = torch.utils.data.DataLoader(range(3), batch_size=None, num_workers=1, collate_fn=graph)
    for seed, a in enumerate(loader):
        assert torch.equal(every_operator(a, x), every_operator(graph(seed), x))
    assert seed == 2


TRACERS = {
    "compile": lambda model, x: torch.compile(model, fullgraph=True, backend="aot_eager"),
    "export": lambda model, x: reloaded(torch.export.export(model, (x,)), torch.export).module(),
    "export_strict": lambda model, x: torch.export.export(model, (x,), strict=True).module(),
}


@pytest.mark.parametrize("tracer", TRACERS)
def test_a_model_is_one_graph(torch_place, tracer):
    torch.compiler.reset()
    model, x = Model().to(torch_place.device), features(torch_place)
    assert_close(with_gradient(TRACERS[tracer](model, x * 2), x), with_gradient(model, x))


def test_one_compiled_graph_serves_every_sampled_graph(torch_place):
    torch.compiler.reset()
    graphs = []

    def count(traced, inputs):
        graphs.append(traced)
        return traced

    compiled = torch.compile(every_operator, fullgraph=True, backend=count)
    for nodes in range(5, 10):
        a, x = graph(nodes, nodes, torch_place.device), features(torch_place, nodes)
        with torch.autocast(x.device.type, torch.bfloat16):
            assert torch.equal(compiled(a, x), every_operator(a, x))
    assert len(graphs) <= 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("gpu_place", ["torch_gpu"], indirect=True)
def test_inductor_with_cuda_graphs(gpu_place):
    model, x = Model().to(gpu_place.device), features(gpu_place)
    compiled = torch.compile(model, fullgraph=True, mode="reduce-overhead")
    for scale in (1, 2, 3, 4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_close(with_gradient(compiled, x / scale), with_gradient(model, x / scale), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("gpu_place", ["torch_gpu"], indirect=True)
def test_a_whole_step_is_captured_in_a_cuda_graph(gpu_place):
    model, x, side = Model().to(gpu_place.device), features(gpu_place), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        with_gradient(model, x)
    torch.cuda.synchronize()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured, stream=side):
        results = with_gradient(model, x)
    x *= 0.5
    captured.replay()
    assert_close(results, with_gradient(model, x))


@pytest.mark.parametrize("gpu_place", ["torch_gpu"], indirect=True)
@pytest.mark.parametrize("form", ["csr", "bsr", "shared", "shared, unsorted", "values"])
def test_a_first_product_has_the_same_bits_in_a_cuda_graph(gpu_place, form):
    # Full blocks, and enough of them for tensor cores, which add in another order.
    nodes, device = 1 << 15, gpu_place.device
    indices = (torch.arange(nodes, device=device)[:, None] // 32 * 32 + torch.arange(32, device=device)).flatten()
    indices = indices.flip(0) if "unsorted" in form else indices
    arrays = torch.randn(32 * nodes, device=device), indices, 32 * torch.arange(nodes + 1, device=device)
    x, gradient = torch.randn(2, nodes, 128, device=device, dtype=torch.bfloat16)

    def step(a):
        y = spmm(a, leaf := x.detach().requires_grad_(), arrays[0] if form == "values" else None)
        return y.detach(), *torch.autograd.grad(y, leaf, gradient)

    fresh, used = (gossamer.Matrix(arrays, shape=(nodes, nodes), copy="shared" not in form) for _ in range(2))
    if form == "bsr":
        fresh, used = fresh.to_bsr((4, 4)), used.to_bsr((4, 4))
    expected, captured = step(used), torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        results = step(fresh)
    captured.replay()
    assert_close((results, step(fresh)), (expected, expected), rtol=0, atol=0)


@pytest.mark.filterwarnings("ignore::UserWarning")  # On a GPU it recommends torch-scatter.
def test_the_example_of_pytorch_geometric():
    pytest.importorskip("torch_geometric")
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "pytorch_geometric.py"))


def test_the_edge_index_class_of_pytorch_geometric():
    edges = pytest.importorskip("torch_geometric").EdgeIndex([[0, 2, 2], [1, 0, 1]])
    assert from_edge_index(edges, (2, 3)).to_scipy().toarray().tolist() == [[0, 0, 1], [1, 0, 1]]
