"""Numbers the ids of a large edge list in one pass over its bytes.

A table library takes several times as long to number ten million strings as to parse them,
because each look-up waits for memory. Here the look-ups of a batch wait together.
"""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from llvmlite import ir
from numba import extending, njit, types
from numba.cpython.unsafe import numbers

from alignkit.arrays import Ints, Mask

# Compiled code calls these without the first argument that their definitions have.
intrinsic: Any = extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros

_BATCH = 64
_NEWLINE = 10
_ONE, _MIX = np.uint64(1), np.uint64(0x9E3779B97F4A7C15)
_ONES, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
#: No UTF-8 has this byte, so it tells the hash of a long id from a short id, which is its own key.
_LONG = np.uint64(0xFF)
#: A row of the hash table is a key, then where the id first stood above these bits of number + 1.
_NUMBER_BITS = np.uint64(31)


def number_fields(
    content: bytes, start: int, separator: str, wanted: Mask
) -> tuple[list[str], Ints] | None:
    """The distinct fields of k (one or two) columns, and each line's (lines, k) index among them.

    `content` has no quoting from `start` on. None if a line is not as wide as `wanted`.
    """
    stop = len(content)
    while content.endswith(b"\n", start, stop):
        stop -= 1
    threads = min(pl.thread_pool_size(), 4)
    shares = np.linspace(start, max(start, stop - 8), threads + 1, dtype=int)
    cuts = [max(start, content.rfind(b"\n", start, share) + 1) for share in shares]
    pieces = [(content, begin, end) for begin, end in pairwise(cuts) if begin < end]
    # Words are read up to 7 bytes past a line's end, so the last lines are a padded copy.
    pieces.append((content[cuts[-1] : stop] + b"\n" + bytes(8), 0, stop - cuts[-1] + 1))
    with ThreadPoolExecutor(threads) as pool:
        jobs = [pool.submit(_piece, *piece, ord(separator), wanted) for piece in pieces]
    parts = [job.result() for job in jobs]
    if not all(len(own) for _, own in parts):
        return None

    # The first piece's numbers stand, and the ids of the others are numbered on from there.
    joined = b"".join([*(ids for ids, _ in parts), bytes(8)])
    ids, merged = _piece(joined, 0, len(joined) - 8, _NEWLINE, np.ones(1, bool))
    codes = np.concatenate([own for _, own in parts])
    seen, at = 0, 0
    for own_ids, own in parts:
        if at:
            merged[seen:].take(own, out=codes[at : at + len(own)], mode="clip")
        seen, at = seen + own_ids.count(b"\n"), at + len(own)
    return ids[:-1].decode().split("\n"), codes.reshape(-1, wanted.sum())


def _piece(
    content: bytes, start: int, stop: int, separator: int, wanted: Mask
) -> tuple[bytes, Ints]:
    """The distinct fields, one to a line, and the number of each field; none after a bad line."""
    size = stop - start
    text = np.frombuffer(content, np.uint8, size, start)
    words = np.ndarray(size, "<u8", content, start, strides=(1,))
    # NumPy allocates, since it asks for huge pages. Those that stay untouched cost nothing.
    codes = np.empty(size, np.int32)
    table, spans = np.zeros((0, 2), np.uint64), np.empty((0, 2), np.int64)
    at, fields, distinct = 0, 0, 0
    while at < size:
        slots = max(1 << 12, len(table) * (8 if len(table) < 1 << 21 else 2))
        table = _moved(table, np.zeros((slots, 2), np.uint64))
        spans, known = np.empty((slots, 2), np.int64), spans[:distinct]
        spans[:distinct] = known
        at, fields, distinct = _number(
            text, words, separator, wanted, table, spans, codes, at, fields, distinct
        )
    return _lines(text, spans[:distinct]).tobytes(), codes[:fields]


@njit(cache=True, nogil=True)
def _number(
    text: Any, words: Any, separator: int, wanted: Any, table: Any, spans: Any, codes: Any,
    at: int, fields: int, distinct: int,
) -> tuple[int, int, int]:  # fmt: skip
    """Go on until the text ends or the table fills up."""
    keys, places = np.empty(_BATCH + 1, np.uint64), np.empty((_BATCH + 1, 2), np.int64)
    while at < len(text) and distinct < 0.6 * len(table):
        count = 0
        while at < len(text) and count < _BATCH:
            for column in range(len(wanted)):
                end, key = _field(words, at, separator)
                if (text[np.uint64(end)] == _NEWLINE) != (column == len(wanted) - 1):
                    return len(text), 0, 0
                if wanted[column]:
                    keys[count], places[count, 0], places[count, 1] = key, at, end
                    count += 1
                    address = table.ctypes.data + _slot(key, table) * np.uint64(16)
                    _prefetch(address)
                    _prefetch(address + np.uint64(32))  # the next slots, should this one be taken
                at = end + 1
        if places[0, 1] - places[0, 0] > 8:  # long ids are compared with where they first stood
            for field in range(count):
                first = text.ctypes.data + (table[_slot(keys[field], table), 1] >> _NUMBER_BITS)
                _prefetch(first)
                _prefetch(first + np.uint64(places[field, 1] - places[field, 0]))
        for field in range(count):
            key, start, end = keys[field], places[field, 0], places[field, 1]
            slot = _slot(key, table)
            while table[slot, 1]:
                if table[slot, 0] == key and (
                    end - start <= 8
                    or _equal(words, start, end, table[slot, 1] >> _NUMBER_BITS, separator)
                ):
                    break
                slot = (slot + _ONE) & np.uint64(len(table) - 1)
            if not table[slot, 1]:
                spans[distinct, 0], spans[distinct, 1] = start, end
                distinct += 1
                table[slot, 0] = key
                table[slot, 1] = np.uint64(start) << _NUMBER_BITS | np.uint64(distinct)
            codes[fields + field] = (table[slot, 1] & (_ONE << _NUMBER_BITS) - _ONE) - _ONE
        fields += count
    return at, fields, distinct


@njit(forceinline=True)
def _field(words: Any, start: int, separator: int) -> Any:
    """Where the field at `start` ends, and its key. `words[i]` is the 8 bytes from i on."""
    at, key = start, np.uint64(0)
    while not _ends(words[np.uint64(at)], separator):
        key = (key ^ key >> np.uint64(29)) * _MIX + words[np.uint64(at)]
        at += 8
    word = words[np.uint64(at)]
    size = np.uint64(trailing_zeros(_ends(word, separator))) >> np.uint64(3)
    rest, end = word & (_ONE << size * np.uint64(8)) - _ONE, at + np.int64(size)
    return end, key | rest if end - start <= 8 else (key * _MIX ^ rest) * _MIX | _LONG


@njit(forceinline=True)
def _ends(word: Any, separator: int) -> Any:
    """Zero if no field ends in a word. Else its lowest bit is in the byte where the first does."""
    one, other = word ^ _ONES * np.uint64(separator), word ^ _ONES * np.uint64(_NEWLINE)
    return ((one - _ONES) & ~one | (other - _ONES) & ~other) & _HIGH_BITS


@njit(forceinline=True)
def _slot(key: Any, table: Any) -> Any:
    return ((key ^ key >> np.uint64(29)) * _MIX) >> np.uint64(64 - trailing_zeros(len(table)))


@njit(forceinline=True)
def _equal(words: Any, start: int, end: int, other: Any, separator: int) -> bool:
    """Whether a field of more than 8 bytes is the same as the earlier one at `other`."""
    shift = np.int64(other) - start
    for at in range(start, end - 8, 8):
        if words[np.uint64(at)] != words[np.uint64(at + shift)]:
            return False
    after = np.int64(words[np.uint64(end + shift)] & np.uint64(0xFF))
    return bool(words[end - 8] == words[end - 8 + shift] and after in (separator, _NEWLINE))


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    """Start fetching the memory at an address, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(address), build


@njit(cache=True, nogil=True)
def _moved(table: Any, larger: Any) -> Any:
    for old in range(len(table)):
        if table[old, 1]:
            slot = _slot(table[old, 0], larger)
            while larger[slot, 1]:
                slot = (slot + _ONE) & np.uint64(len(larger) - 1)
            larger[slot, 0], larger[slot, 1] = table[old, 0], table[old, 1]
    return larger


@njit(cache=True, nogil=True)
def _lines(text: Any, spans: Any) -> Any:
    """The bytes of each span, one to a line."""
    size = 0
    for span in range(len(spans)):
        size += spans[span, 1] - spans[span, 0] + 1
    lines, at = np.empty(size, np.uint8), 0
    for span in range(len(spans)):
        for byte in range(spans[span, 0], spans[span, 1] + 1):
            lines[at] = text[byte]
            at += 1
        lines[at - 1] = _NEWLINE
    return lines
