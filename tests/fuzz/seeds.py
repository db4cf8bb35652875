"""Writes well-formed inputs for a fuzz target to start from: seeds.py TARGET FOLDER"""

import contextlib
import gzip
import io
import json
import lzma
import ssl
import struct
import sys
import tarfile
import zipfile
from pathlib import Path


def link():
    def frame(kind, number, payload):
        return struct.pack(">BII", kind, number, len(payload)) + payload

    return [
        b"".join(
            [
                frame(0, number, b"\0\0\2\2host"),
                frame(1, number, b"data"),
                frame(4, number, b"\0\1\0\0"),
                frame(5, 0, b"\x1b]2;title\a\x1b]52;c;YQ==\a"),
                frame(2, number, b""),
                frame(3, number, b""),
            ]
        )
        for number in [1, 2]
    ]


def exchange():
    def facts(mode, size=0):
        return struct.pack("=QQqqII", 1, size, 1, 1, mode, 0)

    def step(items):
        listed = b"".join(struct.pack("=I", len(path)) + path + facts(mode) for path, mode, _ in [*items, (b"", 0, b"")])
        return b"\0" + listed + b"\0" + b"".join(facts(mode, len(content)) + content + b"\1" for _, mode, content in items if content)

    return [step([(b"a", 0o40755, b""), (b"a/b", 0o100644, b"text"), (b"up", 0o120777, b"..")]) + step([(b"a", 0, b""), (b"up/out", 0o100644, b"text")])]


def git_dir():
    one, two = "1" * 40, "2" * 40
    return [
        "\f".join(
            [
                "ref: refs/heads/new\n",
                f"{two} refs/heads/new\n{two} refs/tags/v1\n",
                two,
                f"{one} {two} a <a> 1 +0000\n",
                f"{one} {one} a",
                "[core]\n hooksPath = .husky/_\n",
                "/work/tree/.git\n",
                "ref: refs/heads/main",
            ]
        ).encode()
    ]


def archives():
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as out:
        out.writestr("a.gz", gzip.compress(b"text" * 100))
    with tarfile.open(fileobj=tarred, mode="w:xz") as out:
        member = tarfile.TarInfo("a.zip")
        member.size = len(zipped.getvalue())
        out.addfile(member, io.BytesIO(zipped.getvalue()))
    return [zipped.getvalue(), tarred.getvalue(), lzma.decompress(tarred.getvalue())[:2048]]


def requests():
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}
    bodies = [
        {
            "tools": [{"type": "web_fetch", "allowed_domains": ["a.test"]}, {"type": "web_search"}, {"type": "mcp", "server_url": "https://a.test"}],
            "messages": [{"role": "user", "content": [{"text": "go", "source": {"url": "https://a.test/a"}}]}, {"role": "assistant", "content": [call]}],
        },
        {"input": [{"type": "function_call", "call_id": "1", "arguments": '{"cmd": "ls"}'}], "contents": [{"parts": [{"functionCall": {"args": {}}}]}]},
        {"operation": "download", "ref": {"name": "a"}, "objects": [{"oid": "a", "size": 1}]},
    ]
    paths = [
        "npm/r/@a%2fb/-/b-1.0.0.tgz?token=a",
        "pypi/r/a-1-py3-none-any.whl",
        "go/r/a.test/!b/@v/v1.0.0.zip",
        "maven/r/a/b/1/b-1.jar",
        "nuget/r/a/index.json",
    ]
    posts = [f"POST http://a/a.git/info/lfs/objects/batch HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}" for body in map(json.dumps, bodies)]
    chunked = "POST /v1 HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"
    return [text.encode() for text in [*posts, chunked, *(f"GET http://{path} HTTP/1.1\r\nHost: a\r\n\r\n" for path in paths)]]


def hello():
    sent = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), sent, server_hostname="a.test").do_handshake()
    return [sent.read()]


for number, seed in enumerate(globals()[sys.argv[1]]()):
    Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
