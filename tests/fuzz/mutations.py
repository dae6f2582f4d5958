"""Ways to damage a file. Those that know a wrapper damage what is inside it, so that checksums do not stop them."""

import gzip
import io
import re
import struct
import zipfile

WORDS = [
    *(bytes([byte]) for byte in b" \t\n\r,;|\"'#/.-+e_09\0\xff"),
    *b"nan inf NA stem x y z red label 1,5 1.234,5 // #DIV/0! (mm) list uchar double v vn \xef\xbb\xbf".split(),
    *("\u2028".encode(), "\u00b2".encode(), "\u0663".encode(), b"\r\n", b"\n\n"),
]
NUMBERS = [0, 1, 2, 3, 7, 127, 128, 255, 256, 2**15, 2**16 - 1, 10**6, 2 * 10**8, 2**31 - 1, 2**31, 2**32 - 1, 2**63]
SPELLED_NUMBERS = [*(b"%d" % number for number in NUMBERS), b"-1", b"1e308", b"1e999", b"0.5", b"9" * 5000, b""]
FLOATS = [float("nan"), float("inf"), -float("inf"), 0.0, -1.0, 1e-38, 3e38]


def mutate(data, others, rng):
    if data.startswith(b"\x1f\x8b") and rng.random() < 0.85:
        return gzip.compress(mutate(gzip.decompress(data), others, rng), 1, mtime=0)
    if data.startswith(b"PK\3\4") and rng.random() < 0.6:
        return _mutate_member(data, others, rng)
    for _ in range(rng.choice([1, 1, 1, 2, 3, 6])):
        data = rng.choice(_MUTATIONS)(data, _somewhere(data, rng), rng, others) if data else data
    return data


def _mutate_member(data, others, rng):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out, "w") as target:
        chosen = rng.choice(source.infolist())
        for member in source.infolist():
            content = source.read(member)
            target.writestr(member, mutate(content, others, rng) if member is chosen else content)
    return out.getvalue()


def _somewhere(data, rng):
    """Most often in the header or the last bytes, where a byte decides most."""
    at = rng.randrange(min(len(data), rng.choice([32, 400, 400, 2000, len(data), len(data)])))
    return len(data) - 1 - at if rng.random() < 0.15 else at


def _flip(data, at, rng, _):
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def _overwrite(data, at, rng, _):
    size = rng.choice([1, 2, 4, 8])
    integer = (rng.choice(NUMBERS) % 256**size).to_bytes(size, rng.choice(["little", "little", "big"]))
    new = rng.choice([integer, integer, rng.randbytes(size), struct.pack(rng.choice("fd"), rng.choice(FLOATS))])
    at -= at % rng.choice([1, size])
    return data[:at] + new + data[at + len(new) :]


def _cut(data, at, rng, _):
    return data[:at] + data[at + rng.choice([1, 2, 8, 64, len(data)]) :]


def _insert(data, at, rng, _):
    return data[:at] + rng.choice(WORDS) * rng.choice([1, 1, 1, 1, 2, 3, 2000]) + data[at:]


def _splice(data, at, rng, others):
    other = rng.choice(others)
    return data[:at] + other[rng.randrange(len(other) + 1) :][: rng.choice([8, 80, 800])] + data[at:]


def _replace_token(data, at, rng, _):
    pattern, choices = rng.choice([(rb"\d+", SPELLED_NUMBERS), (rb"[^\s,;]+", WORDS + SPELLED_NUMBERS)])
    token = re.compile(pattern).search(data, at)
    return data[: token.start()] + rng.choice(choices) + data[token.end() :] if token else data


def _replace_everywhere(data, at, rng, _):
    return data.replace(data[at : at + rng.choice([1, 1, 2, 4])], rng.choice([*WORDS, b""]))


def _move_line(data, at, rng, _):
    lines = data.splitlines(keepends=True)
    line = lines.pop(min(data.count(b"\n", 0, at), len(lines) - 1))
    lines.insert(rng.randrange(min(len(lines), 30) + 1), line * rng.choice([0, 1, 1, 2]))
    return b"".join(lines)


_MUTATIONS = [_flip, _overwrite, _overwrite, _cut, _insert, _splice, _replace_token, _replace_everywhere, _move_line]
