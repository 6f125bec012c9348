"""Python operators for the tests. Pickles and subprocesses import them from here."""

from nnffi.runtimes.mxnet import NativeOp


def flat(tensor):
    return tensor.reshape([tensor.size]).tolist()


class Power(NativeOp):
    def __init__(self, exponent=2):
        self.exponent = exponent

    def forward(self, inputs):
        return [[x**self.exponent for x in flat(inputs[0])]]

    def backward(self, inputs, outputs, output_gradients):
        pairs = zip(flat(inputs[0]), flat(output_gradients[0]))
        return [[self.exponent * x ** (self.exponent - 1) * dy for x, dy in pairs]]


class Project(NativeOp):
    """(n, k) and (k,) give (n,) and (1, 1, 1). No two of its tensors have one shape."""

    def list_arguments(self):
        return ["rows", "direction"]

    def list_outputs(self):
        return ["lengths", "norm"]

    def infer_shape(self, shapes):
        return [shapes[0][:1], (1, 1, 1)]

    def forward(self, inputs):
        rows, direction = (x.tolist() for x in inputs)
        lengths = [sum(x * d for x, d in zip(row, direction)) for row in rows]
        return [lengths, [sum(d * d for d in direction)]]

    def backward(self, inputs, outputs, output_gradients):
        rows, direction = (x.tolist() for x in inputs)
        d_lengths, d_norm = output_gradients[0].tolist(), output_gradients[1].item()
        return [
            [[dy * d for d in direction] for dy in d_lengths],
            [
                sum(dy * row[k] for dy, row in zip(d_lengths, rows)) + 2 * d * d_norm
                for k, d in enumerate(direction)
            ],
        ]
