from tests.support.flat_kit import FlatKit


class ArmnnKit(FlatKit):
    runtime = "armnn"
    dtypes = ("float32", "int8", "uint8", "int16", "int32")
    resizable = False
    ranks = range(1, 5)
    large_runs = 500
    slow_width, slow_layers = 256, 4


KIT = ArmnnKit()
