"""The programs that are profiled. All but the last are as the distribution ships them."""

import random
import shutil

from harness import PROJECT, Bench, Command

SQL = """
create table t(a integer, b text, c real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 700000)
    insert into t select i * 7919 % 100003, printf('%x-%d', i * 2654435761, i), i * 0.5 from n;
create index ta on t(a);
create index tb on t(b);
select count(*), sum(c) from t where b like '%ab%';
select a % 100, count(*), avg(c) from t group by 1 order by 2 desc limit 3;
"""

PYTHON = """
import json, re, sys
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
for turn in range(int(sys.argv[1])):
    records = [{"id": i, "name": f"item {i * 31 % 977}", "tags": [i, turn]} for i in range(20000)]
    text = json.dumps(sorted(records, key=lambda record: record["name"]))
    assert len(json.loads(text)) == len(re.findall(r"item \\d+", text)) and fib(24)
"""

UNIT = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int work_{n}(const char *text) {{
    int counts[256] = {{0}}, best = {n} % 256;
    for (size_t i = 0; i < strlen(text); i++) counts[(unsigned char)text[i]]++;
    for (int i = 0; i < 256; i++) if (counts[i] > counts[best]) best = i;
    return printf("%d %ld\\n", best, strtol(text, NULL, 10));
}}
"""

MAKEFILE = "all: $(patsubst %.c,%.o,$(wildcard *.c))\nCFLAGS = -O2\n"


def python_for(turns: int) -> Command:
    return ["/usr/bin/python3", "work.py", str(turns)]


def prepare(bench: Bench) -> dict[str, Command]:
    folder = bench.folder
    (folder / "work.sql").write_text(SQL)
    (folder / "work.py").write_text(PYTHON)
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    (folder / "words.txt").write_text(" ".join(chance.choices(words, k=700_000)))
    (folder / "units").mkdir()
    (folder / "units").chmod(0o777)
    (folder / "units/Makefile").write_text(MAKEFILE)
    for n in range(60):
        (folder / f"units/unit{n}.c").write_text(UNIT.format(n=n))
    for source in (PROJECT / "bench/programs").iterdir():
        shutil.copy(source, folder)
        compiler = "gcc" if source.suffix == ".c" else "g++"
        bench.run([compiler, "-O2", "-g", "-pthread", source.name, "-o", source.stem])
    return {
        "sqlite3": ["sqlite3", ":memory:", ".read work.sql"],
        "xz -T2": ["xz", "-T2", "--block-size=1MiB", "-c", "words.txt"],
        "python3": python_for(24),
        "clang++": ["clang++", "-O2", "-c", "regex.cpp", "-o", "regex.o"],
        "make": ["make", "-sB", "-j2", "-C", "units"],
        "std::regex": ["./regex"],
    }
