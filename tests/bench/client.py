"""client.py PORT SERVER_PORT: times requests to the benchmark's server, through a proxy where the ports differ."""

import json
import socket
import statistics
import sys
import time

port, server_port = map(int, sys.argv[1:])
origin = "" if port == server_port else f"http://127.0.0.1:{server_port}"


def ask(connection, target):
    connection.sendall(f"GET {target} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
    return connection


def connect():
    return socket.create_connection(("127.0.0.1", port))


def await_small(connection):
    reply = b""
    while not reply.endswith(b"\r\n\r\nx"):
        reply += connection.recv(4096) or sys.exit(f"cut short: {reply}")


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def download():
    connection = connect()
    if origin:
        connection.sendall(f"CONNECT 127.0.0.1:{server_port} HTTP/1.1\r\n\r\n".encode())
        connection.recv(4096)
    ask(connection, "/large")
    block, left = bytearray(1 << 20), 400 << 20
    while left > 0:
        left -= connection.recv_into(block) or sys.exit("cut short")


def crowd():
    for connection in [ask(connect(), origin + "/small") for _ in range(500)]:
        await_small(connection)


request = statistics.median(seconds(lambda: await_small(ask(connect(), origin + "/small"))) for _ in range(200))
rate = (400 << 20) / seconds(download)
stalled = ask(connect(), origin + "/large")
print(json.dumps({"request": request, "rate": rate, "crowd": seconds(crowd)}))
