"""Times scikit-learn's estimators on a SciPy matrix of documents by terms, and on as_scipy() of it."""

import argparse
import itertools
import math
import time
import warnings

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

import gossamer

# Each has the attribute that is compared.
ESTIMATORS = {
    "TruncatedSVD": (TruncatedSVD(50, random_state=0), "singular_values_"),
    "NMF": (NMF(20, init="random", max_iter=10, tol=0, random_state=0), "components_"),
    "LogisticRegression": (LogisticRegression(max_iter=15, tol=0), "coef_"),
    "Ridge": (Ridge(solver="sparse_cg", tol=1e-8), "coef_"),
    "KMeans": (KMeans(10, n_init=1, max_iter=10, tol=0, random_state=0), "cluster_centers_"),
}


def documents(count, terms=20_000):
    """Zipf's law, with one of ten topics shifting the terms of each document."""
    random = np.random.default_rng(0)
    topics = random.integers(10, size=count)
    rows = np.repeat(np.arange(count), np.maximum(random.lognormal(4.5, 0.8, count), 1).astype(int))
    ranks = (np.exp(random.random(len(rows)) * np.log(terms / 30)) * 30).astype(int) - 30
    columns = random.permutation(terms)[(ranks + 40 * topics[rows]) % terms]
    coordinates = rows.astype(np.int32), columns.astype(np.int32)
    return normalize(sp.csr_array((np.ones(len(rows)), coordinates), shape=(count, terms))), topics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=40_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    x, y = documents(arguments.documents)
    print(f"{x.shape[0]:,} x {x.shape[1]:,} with {x.nnz:,} entries")
    print(f"{'estimator':20} {'SciPy, ms':>10} {'as_scipy':>10} {'speed-up':>8} {'difference':>10}")
    for name, (estimator, attribute) in ESTIMATORS.items():
        times, answers = [math.inf] * 2, [None] * 2
        # In turns, so that a change in the machine's load reaches both.
        for _, (k, matrix) in itertools.product(range(arguments.repeats), enumerate((x, gossamer.as_scipy(x)))):
            start = time.perf_counter()
            answers[k] = getattr(estimator.fit(matrix, y), attribute)
            times[k] = min(times[k], 1e3 * (time.perf_counter() - start))
        difference = abs(answers[1] - answers[0]).max() / abs(answers[0]).max()
        print(f"{name:20} {times[0]:10.0f} {times[1]:10.0f} {times[0] / times[1]:8.2f} {difference:10.0e}", flush=True)


if __name__ == "__main__":
    main()
