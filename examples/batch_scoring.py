"""Score rows in parallel on Dask workers: pip install "dask[distributed]".

The session travels as a reference to its model, and each worker loads that once.
"""

import random
from collections import Counter
from pathlib import Path

from dask.distributed import Client, LocalCluster

import nnffi


def score(rows, session):
    (species,) = session.run(rows, outputs=["species"])
    return species.tolist()


def flowers(seed, count=1000):
    chance = random.Random(seed)
    ranges = (4.3, 7.9), (2.0, 4.4), (1.0, 6.9), (0.1, 2.5)
    return [[chance.uniform(*each) for each in ranges] for _ in range(count)]


if __name__ == "__main__":
    session = nnffi.load(Path(__file__).with_name("iris.onnx"), threads=1)
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        batches = client.map(score, client.map(flowers, range(20)), session=session)
        counts = Counter(species for batch in client.gather(batches) for species in batch)
    print(sorted(counts.items()))
