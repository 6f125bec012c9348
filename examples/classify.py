"""A script that starts often: name the iris with these measurements, in centimetres.

python classify.py 5.1 3.5 1.4 0.2
"""

import os
import sys

import nnffi

with nnffi.load(os.path.join(os.path.dirname(__file__), "iris.onnx"), threads=1) as session:
    species, probabilities = session.run([[float(word) for word in sys.argv[1:]]])
    names = session.metadata["custom"]["species"].split(", ")
print(f"{names[species.item()]} ({max(probabilities.tolist()[0]):.0%})")
