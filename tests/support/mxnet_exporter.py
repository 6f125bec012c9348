"""Runs under the official package: saves models in a folder, each with its answers."""

import json
import os
import sys

import mxnet as mx
import numpy
from mxnet.contrib.quantization import quantize_net
from mxnet.gluon import nn

random = numpy.random.RandomState(0)


def noise(*shape):
    return random.uniform(-1, 1, shape).astype("f")


def record(name, runs):
    def tensor(value):
        value = value if isinstance(value, numpy.ndarray) else value.asnumpy()
        return {"dtype": value.dtype.name, "shape": value.shape, "values": value.ravel().tolist()}

    with open(f"{name}.answers", "w") as file:
        json.dump(runs, file, default=tensor)


def export(name, net, *feeds, array=mx.nd.array, dtype=None, differentiate=False):
    """Every parameter is random, so that batch norm's averages matter."""
    net.initialize()
    net.hybridize()
    net(*(array(x) for x in feeds[0]))
    parameters = net.collect_params()
    for key, parameter in parameters.items():
        low = 0.5 if key.endswith(("var", "gamma")) else -0.3
        parameter.set_data(array(random.uniform(low, low + 0.6, parameter.shape).astype("f")))
    if dtype:
        net.cast(dtype)
        net.hybridize()
    runs = []
    for feed in feeds:
        inputs = [array(x, dtype=dtype or "f") for x in feed]
        outputs = net(*inputs)
        names = ["data"] if len(feed) == 1 else [f"data{n}" for n in range(len(feed))]
        gradients = {}
        if differentiate:
            inputs[0].attach_grad()
            with mx.autograd.record(train_mode=False):
                total = net(*inputs)
            total.backward(train_mode=False)
            gradients = {k: p.grad().copy() for k, p in parameters.items() if p.grad_req != "null"}
            gradients["data"] = inputs[0].grad
        outputs = outputs if isinstance(outputs, (list, tuple)) else [outputs]
        runs.append([dict(zip(names, inputs)), outputs, gradients])
    net.export(name)
    record(name, runs)


def sequence(*layers):
    net = nn.HybridSequential()
    net.add(*layers)
    return net


class Formula(nn.HybridBlock):
    def __init__(self, formula, *layers):
        super().__init__()
        self.formula, self.layers = formula, sequence(*layers)

    def hybrid_forward(self, F, *inputs):
        return self.formula(F, *self.layers, *inputs)


def convolution():
    return nn.Conv2D(16, 3, padding=1), nn.BatchNorm(), nn.Activation("relu")


def gluon_exports():
    images = [[noise(*shape)] for shape in ((1, 3, 16, 16), (3, 3, 16, 16), (2, 3, 9, 21))]
    residual = Formula(lambda F, conv, norm, relu, x: relu(norm(conv(x)) + x), *convolution())
    head = nn.GlobalAvgPool2D(), nn.Dropout(0.5), nn.Dense(5)
    classifier = sequence(*convolution(), nn.MaxPool2D(), residual, *head)
    export("classifier", classifier, *images)
    export(
        "smooth",
        sequence(*convolution(), nn.AvgPool2D(), *head[:2], nn.Dense(5)),
        *images,
        differentiate=True,
    )
    export("features", sequence(*convolution(), nn.Conv2D(16, 3)), *images)
    export("last_axis", sequence(nn.Conv2D(16, 1), nn.BatchNorm(axis=3)), images[0])
    doubled = Formula(lambda F, conv, x: F.elemwise_add(*[conv(x)] * 2), nn.Conv2D(4, 3))
    export("added_to_itself", doubled, images[0])
    export("double", sequence(nn.Dense(4), nn.BatchNorm()), [noise(2, 3)], dtype="float64")
    swapped = Formula(lambda F, dense, a, b: (dense(b) - a, a * 2), nn.Dense(3))
    export("two_inputs", swapped, [noise(2, 3), noise(2, 5)])
    words = [[random.randint(0, 20, shape)] for shape in ((5, 2), (5, 2), (3, 1))]
    export("recurrent", sequence(nn.Embedding(20, 8), mx.gluon.rnn.LSTM(6, input_size=8)), *words)
    masked = Formula(lambda F, x: F.contrib.boolean_mask(x, F.sum(x, axis=1) > 0) * 2)
    export("masked", masked, *([noise(8, 2)] for _ in range(4)))


def checkpoint():
    """As `Module` saves one, with a loss head whose label is reshaped on its way there."""
    net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=8, name="conv")
    net = mx.sym.Activation(mx.sym.BatchNorm(net, fix_gamma=False, name="norm"), act_type="relu")
    net = mx.sym.FullyConnected(net, num_hidden=4, name="fc")
    label = mx.sym.reshape(mx.sym.var("softmax_label"), (-1,))
    module = mx.mod.Module(mx.sym.SoftmaxOutput(net, label, name="softmax"))
    batches = mx.io.NDArrayIter(noise(16, 3, 8, 8), random.randint(0, 4, (16, 1)), 4)
    module.fit(batches, num_epoch=3, initializer=mx.init.Xavier())
    module.save_checkpoint("checkpoint", 3)
    x = noise(4, 3, 8, 8)
    module.forward(mx.io.DataBatch([mx.nd.array(x)]), is_train=False)
    record("checkpoint", [[{"data": x}, module.get_outputs(), {}]])


def quantised():
    net, x = sequence(*convolution(), nn.Dense(5)), noise(2, 3, 8, 8)
    net.initialize(mx.init.Xavier())
    net.hybridize()
    net(mx.nd.array(x))
    batches = mx.io.NDArrayIter(x, numpy.zeros(2), 2)
    net = quantize_net(net, calib_data=batches, calib_mode="naive", num_calib_examples=2)
    net.hybridize()
    record("quantised", [[{"data": x}, [net(mx.nd.array(x))], {}]])
    net.export("quantised")


def sparse():
    table, x = mx.nd.array(noise(5, 3)).tostype("row_sparse"), mx.nd.array([4, 1])
    net = mx.sym.Embedding(mx.sym.var("data"), mx.sym.var("table", stype="row_sparse"), 5, 3)
    mx.model.save_checkpoint("sparse", 0, net, {"table": table}, {})
    record("sparse", [[{"data": x}, net.eval(data=x, table=table), {}]])


def python_operators():
    """The saved graph holds the address of a struct in this process."""
    op = mx.operator.NumpyOp()
    op.get_symbol(data=mx.sym.var("data") + 1, name="mine").save("native-symbol.json")


def numpy_shapes():
    mx.npx.set_np()
    total = Formula(lambda F, dense, x, scale: F.np.sum(dense(x)) * scale, nn.Dense(3))
    export("numpy_shapes", total, [noise(2, 4), numpy.array(3, "f")], array=mx.np.array)


os.chdir(sys.argv[1])
mx.random.seed(0)
gluon_exports()
checkpoint()
quantised()
sparse()
python_operators()
numpy_shapes()
