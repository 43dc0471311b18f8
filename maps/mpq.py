"""Writes an MPQ archive, the container of a `.SC2Map`: format 1, with zlib sectors and uncompressed tables."""

import functools
import itertools
import struct
import zlib

SECTOR_SHIFT = 3
SECTOR_SIZE = 512 << SECTOR_SHIFT
HEADER_SIZE = 32
EXISTS, COMPRESSED, SINGLE_UNIT = 0x80000000, 0x200, 0x01000000  # block flags
ZLIB = b"\x02"
MASK = 0xFFFFFFFF
SLOT, NAME_A, NAME_B, KEY, CIPHER = range(5)  # sections of the encryption table


@functools.cache
def _get_encryption_table() -> list[int]:
    table, seed = [0] * 0x500, 0x00100001
    for index, section in itertools.product(range(0x100), range(5)):
        high = seed = (seed * 125 + 3) % 0x2AAAAB
        seed = (seed * 125 + 3) % 0x2AAAAB
        table[0x100 * section + index] = (high & 0xFFFF) << 16 | seed & 0xFFFF
    return table


def _hash_name(name: str, section: int) -> int:
    value, hash_state = 0x7FED7FED, 0xEEEEEEEE
    for byte in name.upper().encode():
        value = (_get_encryption_table()[0x100 * section + byte] ^ (value + hash_state)) & MASK
        hash_state = (byte + value + 33 * hash_state + 3) & MASK
    return value


def _encrypt_table(rows: list[tuple[int, ...]], name: str) -> bytes:
    key, hash_state, words = _hash_name(name, KEY), 0xEEEEEEEE, []
    for word in itertools.chain(*rows):
        hash_state = (hash_state + _get_encryption_table()[0x100 * CIPHER + (key & 0xFF)]) & MASK
        words.append((word ^ (key + hash_state)) & MASK)
        key, hash_state = (((~key << 21) + 0x11111111) | key >> 11) & MASK, (word + 33 * hash_state + 3) & MASK
    return struct.pack(f"<{len(words)}I", *words)


def _encode_member(content: bytes) -> tuple[bytes, int]:
    """Return a member's bytes and flags. mpyq misreads an incompressible sector, so such a member is stored raw."""
    raw_sectors = [content[offset : offset + SECTOR_SIZE] for offset in range(0, len(content), SECTOR_SIZE)]
    sectors = [ZLIB + zlib.compress(sector, 9) for sector in raw_sectors]
    if len(content) % SECTOR_SIZE == 0 or any(
        len(compressed) >= len(raw) for compressed, raw in zip(sectors, raw_sectors, strict=True)
    ):
        return content, EXISTS | SINGLE_UNIT
    offsets = list(itertools.accumulate(map(len, sectors), initial=4 * (len(sectors) + 1)))
    return struct.pack(f"<{len(offsets)}I", *offsets) + b"".join(sectors), EXISTS | COMPRESSED


def build_archive(members: dict[str, bytes]) -> bytes:
    members = members | {"(listfile)": "".join(f"{name}\r\n" for name in members).encode()}
    size = 1 << (2 * len(members)).bit_length()
    hashes: list[tuple[int, ...]] = [(MASK,) * 4] * size
    blocks: list[tuple[int, ...]] = []
    body = b""
    for name, content in members.items():
        slot = next(
            offset % size for offset in itertools.count(_hash_name(name, SLOT)) if hashes[offset % size][3] == MASK
        )
        hashes[slot] = _hash_name(name, NAME_A), _hash_name(name, NAME_B), 0, len(blocks)
        stored, flags = _encode_member(content)
        blocks.append((HEADER_SIZE + len(body), len(stored), len(content), flags))
        body += stored
    tables, start = (
        _encrypt_table(hashes, "(hash table)") + _encrypt_table(blocks, "(block table)"),
        HEADER_SIZE + len(body),
    )
    fields = HEADER_SIZE, start + len(tables), 0, SECTOR_SHIFT, start, start + 16 * size, size, len(blocks)
    return struct.pack("<4s2I2H4I", b"MPQ\x1a", *fields) + body + tables
