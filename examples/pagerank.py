"""PageRank on a Dask cluster, for a generated graph that is larger than any one worker's memory limit."""

import argparse
import logging
import time

import dask
import dask.array as da
import numpy as np
from distributed import Client

import gossamer.dask

DAMPING = 0.85
LINKS_PER_PAGE = 64
PAGES_PER_BLOCK = 25_000


def links_into(block: int, pages: int) -> tuple[np.ndarray, np.ndarray]:
    """As CSR: row i lists the pages that link to page i. The last tenth of the pages link to nothing."""
    random = np.random.default_rng(block)
    offsets = np.append(0, np.cumsum(random.geometric(1 / LINKS_PER_PAGE, PAGES_PER_BLOCK)))
    return offsets, random.integers(0, pages * 9 // 10, offsets[-1], np.int32)


def make_block(block: int, pages: int) -> gossamer.Matrix:
    offsets, sources = links_into(block, pages)
    return gossamer.Matrix((np.ones(len(sources)), sources, offsets), shape=(PAGES_PER_BLOCK, pages))


def pagerank(links: gossamer.dask.Matrix) -> tuple[np.ndarray, int]:
    pages, chunks = links.shape[0], (tuple(np.diff(links.cuts)),)
    degrees = (links.T @ da.ones(pages, chunks=chunks)).persist()
    rank = da.full(pages, 1 / pages, chunks=chunks)
    for iteration in range(1, 100):
        followed = DAMPING * (links @ (rank / da.maximum(degrees, 1)))
        # Whoever follows no link jumps to any page.
        previous, rank = rank, (followed + (1 - followed.sum()) / pages).persist()
        if abs(rank - previous).sum().compute() < 1e-9:
            return rank.compute(), iteration
    raise RuntimeError("PageRank did not converge")


def residual(rank: np.ndarray) -> float:
    """By NumPy alone, a block at a time."""
    pages = len(rank)
    blocks = range(pages // PAGES_PER_BLOCK)
    degrees = sum(np.bincount(links_into(block, pages)[1], minlength=pages) for block in blocks)
    share = rank / np.maximum(degrees, 1)
    rows = (links_into(block, pages) for block in blocks)
    followed = np.concatenate([np.add.reduceat(share[sources], offsets[:-1]) for offsets, sources in rows])
    jumped = (1 - DAMPING + DAMPING * rank[degrees == 0].sum()) / pages
    return float(np.abs(DAMPING * followed + jumped - rank).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=40, help=f"of {PAGES_PER_BLOCK} pages each")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", type=int, default=500, help="each worker's limit, in MB")
    options = parser.parse_args()
    pages = options.blocks * PAGES_PER_BLOCK

    with Client(
        n_workers=options.workers,
        threads_per_worker=1,
        memory_limit=f"{options.memory}MB",
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,  # Workers warn each time that they pause to spill.
    ):
        start = time.perf_counter()
        blocks = [dask.delayed(make_block)(block, pages) for block in range(options.blocks)]
        links = gossamer.dask.from_delayed(blocks, heights=[PAGES_PER_BLOCK] * len(blocks), columns=pages).persist()
        entries = int(gossamer.dask.evaluate("sum(A)", A=links).compute())
        print(f"{links}\n{entries:,} links take {12 * entries / 1e6:.0f} MB; a worker may use {options.memory} MB")
        rank, iterations = pagerank(links)
        seconds = time.perf_counter() - start

    error = residual(rank)
    print(f"{iterations} iterations, {seconds:.1f} s; page {rank.argmax()} has {rank.max():.3e}; residual {error:.1e}")
    assert error < 1e-8


if __name__ == "__main__":
    main()
