"""A binding of the imaginary library. `--used-by` reads it for the names that it uses."""


def turn_on(ffi, lib, brightness):
    return lib.lamp_get_api().turn_on(ffi.new("struct lamp_options *", [brightness]))
