"""What tools other than Dwell say about a test program's lines and instructions."""

import re

from support import PROGRAMS


def line_of(source, comment):
    """The number of the line that ends with this comment."""
    lines = (PROGRAMS / source).read_text().splitlines()
    endings = (f"/* {comment} */", f"! {comment}")
    (number,) = [at for at, line in enumerate(lines, 1) if line.endswith(endings)]
    return number


def objdump(user, binary, *symbols):
    """Instructions in Intel's syntax, by address."""
    command = ["objdump", "-Mintel", "--no-show-raw-insn", binary]
    text = "".join(user.run(*command, f"--disassemble={name}").stdout for name in symbols)
    return {int(at, 16): rest for at, rest in re.findall(r"^ +(\w+):\t(.*)$", text, re.M)}
