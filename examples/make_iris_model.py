"""Train the example model, `iris.onnx`: pip install onnx scikit-learn, then run this.

It is a logistic regression on R. A. Fisher's iris measurements (1936), as scikit-learn ships them.
"""

import sys
from pathlib import Path

import onnx
from onnx import TensorProto, helper, numpy_helper
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

iris = load_iris()
fitted = LogisticRegression(max_iter=1000).fit(iris.data, iris.target)
graph = helper.make_graph(
    [
        helper.make_node("Gemm", ["x", "weights", "bias"], ["scores"], transB=1),
        helper.make_node("Softmax", ["scores"], ["probabilities"]),
        helper.make_node("ArgMax", ["scores"], ["species"], axis=1, keepdims=0),
    ],
    "iris",
    [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 4])],
    [
        helper.make_tensor_value_info("species", TensorProto.INT64, ["batch"]),
        helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["batch", 3]),
    ],
    [
        numpy_helper.from_array(fitted.coef_.astype("float32"), "weights"),
        numpy_helper.from_array(fitted.intercept_.astype("float32"), "bias"),
    ],
)
model = helper.make_model(
    graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)], model_version=1
)
helper.set_model_props(
    model, {"x": ", ".join(iris.feature_names), "species": ", ".join(iris.target_names)}
)
onnx.save(model, sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("iris.onnx"))
