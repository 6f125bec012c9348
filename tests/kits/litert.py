from tests.support.flat_kit import FlatKit


class LiteRtKit(FlatKit):
    runtime = "litert"
    dtypes = tuple(
        "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()
    )
    takes_empty = True


KIT = LiteRtKit()
