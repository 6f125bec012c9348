"""Random libraries, changed in ways whose verdict is known."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from nnffi.drift import check
from tests.support.headers import parse

SPELLINGS = {
    "int": ["int", "signed", "int32_t"],
    "long": ["long", "long int", "int64_t"],
    "double": ["double"],
    "char *": ["char *"],
    "unsigned char": ["unsigned char", "uint8_t"],
}
types = st.sampled_from(list(SPELLINGS))


def members(prefix):
    return st.lists(types, min_size=2, max_size=6).map(
        lambda ts: [[f"{prefix}{n}", t] for n, t in enumerate(ts)]
    )


libraries = st.fixed_dictionaries(
    {
        "options": members("o"),
        "result": members("r"),
        "slots": members("s"),
        "parameters": members("p"),
        "colours": members("C"),
    }
)


def render(library, data):
    def listed(part, form, separator=" "):
        spell = lambda type_: data.draw(st.sampled_from(SPELLINGS[type_]))  # noqa: E731
        return separator.join(form.format(name, spell(type_)) for name, type_ in library[part])

    declarations = [
        f"struct options {{ {listed('options', '{1} {0};')} }}; void configure(struct options *o);",
        f"struct result {{ {listed('result', '{1} {0};')} }}; const struct result *last(void);",
        f"struct api {{ {listed('slots', 'void (*{0})({1});')} }}; const struct api *get_api(void);",
        f"int work({listed('parameters', '{1} {0}', ', ')});",
        f"enum colour {{ {listed('colours', '{0}', ', ')} }};",
    ]
    return "#include <stdint.h>\n" + "\n".join(data.draw(st.permutations(declarations)))


def append(items, at):
    items.append(["added", "long"])


def insert(items, at):
    items.insert(at, ["added", "double"])


def remove(items, at):
    del items[at]


def swap(items, at):
    items[at], items[at + 1] = items[at + 1], items[at]


def rename(items, at):
    items[at][0] = "renamed"


def retype(items, at):
    items[at][1] = "double" if items[at][1] != "double" else "int"


BREAKS = {
    "options": {append, insert, remove, swap, rename, retype},
    "result": {insert, remove, swap, rename, retype},
    "slots": {insert, remove, swap, rename, retype},
    "parameters": {append, insert, remove, retype},
    "colours": {insert, remove, swap, rename},
}
KEEPS = {
    "options": set(),
    "result": {append},
    "slots": {append},
    "parameters": {rename},
    "colours": {append, retype},
}


@settings(max_examples=250)
@given(libraries, st.sampled_from(list(BREAKS)), st.data())
def test_one_mutation_gives_one_verdict(tmp_path_factory, library, part, data):
    folder = tmp_path_factory.mktemp("mutation")
    mutation = data.draw(
        st.sampled_from(sorted(BREAKS[part] | KEEPS[part], key=lambda f: f.__name__))
    )
    changed = copy.deepcopy(library)
    mutation(changed[part], data.draw(st.integers(0, len(library[part]) - 2)))
    outcome = check(
        parse(render(library, data), folder, "old.h"), parse(render(changed, data), folder, "new.h")
    )
    assert (
        sum(change.fails for change in outcome.changes)
        == outcome.exit_code
        == (mutation in BREAKS[part])
    )
