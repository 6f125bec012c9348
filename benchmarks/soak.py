"""Mixed operations on every runtime, over threads, with closes and forks.

`python -m benchmarks.soak` fails on a crash, a wrong result, a live handle or rising memory.
"""

import argparse
import os
import pickle
import random
import sys
import tempfile
import threading
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nnffi
from tests.kits import RUNTIMES, dense, kit_for
from tests.support.leaks import collect, resident_bytes
from tests.support.runtimes import require

THREADS, PHASES = 4, 10
LARGE = 300_000
ALLOWED_GROWTH = 48 << 20


class Soak:
    def __init__(self, runtimes, folder, leak):
        self.models, self.sessions, self.leak, self.leaked = {}, {}, leak, []
        self.forks = self.refusals = 0
        for runtime in runtimes:
            require(runtime)
            kit, own = kit_for(runtime), Path(tempfile.mkdtemp(dir=folder))
            self.models[runtime] = kit, {"dense": kit.dense(own), "relu": kit.relu(own, LARGE)}

    def session(self, runtime, model, chance):
        if (runtime, model) not in self.sessions:
            kit, paths = self.models[runtime]
            self.sessions[runtime, model] = kit.load(paths[model], threads=chance.choice([1, 1, 2]))
        return self.sessions.get((runtime, model)) or self.session(runtime, model, chance)

    def run(self, runtime, chance):
        count = (
            chance.choice([1, 1, 1, 2, chance.randint(1, 40)])
            if self.models[runtime][0].resizable
            else 1
        )
        rows = [[chance.randint(-9, 9), 1, 2, 3]] * count
        value = chance.choice([rows, array("f", rows[0] * count), nnffi.Tensor(rows, "float32")])
        assert self.session(runtime, "dense", chance).run(value)[0].tolist() == dense(rows)

    def misfit(self, runtime, chance):
        try:
            self.session(runtime, "dense", chance).run(array("d", [1, 2, 3]))
        except nnffi.InputError:
            return
        raise AssertionError("a misfit was accepted")

    def bind(self, runtime, chance):
        x = array("f", [0, 1, 2, 3])
        step = self.session(runtime, "dense", chance).bind(x)
        for x[0] in range(3):
            assert step()[0].tolist() == dense([x])
        if chance.random() < 0.5:
            step.close()

    def large(self, runtime, chance):
        x = array("f", [chance.randint(1, 9)]) * LARGE
        assert self.session(runtime, "relu", chance).run(x)[0].tobytes() == x.tobytes()
        if self.leak:
            self.leaked.append(x)

    def close(self, runtime, chance):
        session = self.sessions.pop((runtime, chance.choice(["dense", "relu"])), None)
        if session and chance.random() < 0.7:
            session.close()

    def ship(self, runtime, chance):
        with pickle.loads(pickle.dumps(self.session(runtime, "dense", chance))) as twin:
            assert twin.run([[1, 2, 3, 4]])[0].tolist() == dense([[1, 2, 3, 4]])

    def fork(self, runtime, chance):
        if not (pid := os.fork()):
            status = 1
            try:
                threading.Timer(60, os._exit, [2]).start()
                self.attempt(self.run, runtime, chance)
                self.close(runtime, chance)
                self.attempt(self.run, runtime, chance)
                status = 0
            finally:
                os._exit(status)
        self.forks += 1
        assert os.waitpid(pid, 0)[1] == 0, f"a child failed on {runtime}"

    def attempt(self, operation, runtime, chance):
        try:
            operation(runtime, chance)
        except nnffi.InvalidHandleError:
            self.refusals += 1  # Another thread closed the session.

    def work(self, seed, count):
        chance = random.Random(seed)
        weights = {
            self.run: 9000,
            self.misfit: 400,
            self.bind: 500,
            self.large: 50,
            self.close: 40,
            self.ship: 8,
            self.fork: 2,
        }
        for operation in chance.choices(list(weights), list(weights.values()), k=count):
            self.attempt(operation, chance.choice(list(self.models)), chance)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("runtimes", nargs="*", default=RUNTIMES)
    parser.add_argument("--operations", type=int, default=1_000_000)
    parser.add_argument(
        "--leak", action="store_true", help="leak on purpose, to show that the check can fail"
    )
    arguments = parser.parse_args()
    sys.setswitchinterval(1e-4)
    memory = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(THREADS) as pool:
        soak = Soak(arguments.runtimes, folder, arguments.leak)
        for phase in range(PHASES):
            seeds = range(phase * THREADS, (phase + 1) * THREADS)
            list(pool.map(soak.work, seeds, [arguments.operations // PHASES // THREADS] * THREADS))
            soak.sessions.clear()
            collect()
            memory.append(resident_bytes())
    growth, live = max(memory[PHASES // 2 :]) - max(memory[: PHASES // 2]), nnffi.live_handles()
    print(
        f"{arguments.operations:,} operations, {soak.forks} forks, {soak.refusals} on a closed session"
    )
    print(
        f"{len(live)} live handles; resident MB after each tenth:", *(size >> 20 for size in memory)
    )
    return "FAILED: handles or memory were leaked" if live or growth > ALLOWED_GROWTH else 0


if __name__ == "__main__":
    sys.exit(main())
