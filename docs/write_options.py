"""Write options.md from the library's option tables: ./dev python docs/write_options.py"""

from pathlib import Path

from undula._core import adopt, check, ffi, lib, text

PAGE = Path(__file__).with_name("options.md")
SOLVERS = ("period", "wave", "circuit")
INTRODUCTION = """# Options

`docs/write_options.py` writes this page from the tables in the code. A name is a Python keyword, a
name for `undula_options_set`, and, with `-` for `_`, a flag. Letter case does not matter. The
command line's own flags are in `undula COMMAND --help`.
"""
KINDS = {
    lib.UNDULA_OPTION_BOOL: "true or false",
    lib.UNDULA_OPTION_INTEGER: "integer",
    lib.UNDULA_OPTION_REAL: "number",
    lib.UNDULA_OPTION_TEXT: "text",
    lib.UNDULA_OPTION_BYTES: "bytes",
    lib.UNDULA_OPTION_ARRAY: "number or array",
}


def words(pointer: object) -> str:
    return ", ".join(f"`{word}`" for word in text(pointer).split("|")) if pointer else ""


def table_rows(solver: str) -> list[str]:
    out = ffi.new("undula_options **")
    check(getattr(lib, f"undula_{solver}_options_create")(out))
    options = adopt(out, lib.undula_options_destroy)
    rows: list[str] = []
    while info := lib.undula_options_describe(options, len(rows)):
        values = KINDS.get(info.type) or words(info.range)
        if info.range and info.type in KINDS:
            values += f" in {text(info.range)}"
        meaning = text(info.help).replace("|", r"\|")
        if info.aliases:
            meaning += f" Also named {words(info.aliases)}."
        rows.append(f"| {words(info.name)} | {values} | {words(info.initial)} | {meaning} |")
    return rows


def page() -> str:
    rows = {solver: table_rows(solver) for solver in SOLVERS}
    common = [row for row in rows[SOLVERS[0]] if all(row in own for own in rows.values())]
    sections = {"Every solver": common}
    for name, own in rows.items():
        sections[name] = [row for row in own if row not in common]
        if name == "period":
            sections["period: catalogues"] = [
                row for row in table_rows("period_batch") if row not in own
            ]
    sections["tune"] = table_rows("tune")
    heading = "| Name | Values | Default | Meaning |\n|---|---|---|---|"
    return INTRODUCTION + "".join(
        "\n".join([f"\n## {title}\n", heading, *lines, ""]) for title, lines in sections.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
