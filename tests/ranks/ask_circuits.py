"""On each rank: ask the pickled questions of a folder, and leave the answers there."""

import pickle
import sys
from pathlib import Path

import undula


def answer(function, arguments, options):
    try:
        return getattr(undula, function)(*arguments, **options)
    except undula.Error as error:
        return error


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    questions = pickle.loads((folder / "questions").read_bytes())
    answers = {name: answer(*question) for name, question in questions.items()}
    (folder / f"answers{undula.rank()}").write_bytes(pickle.dumps(answers))
