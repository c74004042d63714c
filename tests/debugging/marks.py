"""A comment at the end of a line of a test program names that line."""
import re
from pathlib import Path

HERE = Path(__file__).parent
SITES = {mark[1]: f"{source.name}:{number}"
         for source in HERE.iterdir() if source.stem in ("failures", "races")
         for number, line in enumerate(source.read_text().splitlines(), 1)
         if (mark := re.search(r"\S +(?://|!|#) (\w+)$", line))}


def squeezed(text: str) -> list[str]:
    """The lines, with one space between columns. The indentation stays."""
    return [re.sub(r"(?<=\S) +", " ", line) for line in text.splitlines()]
