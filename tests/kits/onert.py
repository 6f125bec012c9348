from tests.support.flat_kit import FlatKit


class OnertKit(FlatKit):
    runtime = "onert"
    suffix = ".circle"
    dtypes = tuple("bool int8 uint8 int16 int32 uint32 int64 float16 float32".split())
    ranks = range(7)
    slow_layers = 100


KIT = OnertKit()
