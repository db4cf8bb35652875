"""Small HTTP servers on loopback, which every mock builds on."""

import http.server
import json
import select
import socket
import ssl
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.owner.requests.append(Request(self))
        self.server.owner.answer(self)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_CONNECT = serve

    def reply(self, body, status=200, content_type="application/json"):
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        head = f"HTTP/1.1 {status} Mock\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + (b"" if self.command == "HEAD" else body))

    def reply_events(self, events):
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.reply(text, content_type="text/event-stream")


class Request:
    def __init__(self, handler):
        self.method, self.path, self.headers, self.body = handler.command, handler.path, handler.headers, handler.body


class Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, *_):
        pass


class Server:
    """Answers with `answer(handler)` until the `with` block ends, and keeps each request."""

    def __init__(self, answer=None, certificate=None, port=0, address="127.0.0.1"):
        if answer:
            self.answer = answer
        self.requests = []
        self.listener = Listener((address, port), Handler)
        self.listener.owner = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.listener.socket = context.wrap_socket(self.listener.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.listener.server_port
        self.url = f"http://{address}:{self.port}"

    def answer(self, request):
        request.reply("hello from the host", content_type="text/plain")

    def __enter__(self):
        threading.Thread(target=self.listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown()
        self.listener.server_close()


def tunnel_to(port):
    """An upstream proxy that leads every CONNECT to one port of this machine."""

    def answer(request):
        with socket.create_connection(("127.0.0.1", port)) as server:
            request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {request.connection: server, server: request.connection}
            while all((data := end.recv(65536)) and other[end].sendall(data) is None for end in select.select(list(other), [], [])[0]):
                pass
        request.close_connection = True

    return answer
