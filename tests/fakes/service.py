"""What the fakes share: a loopback server that can throttle, and lose requests and replies."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Refusal(Exception):
    """An error reply: its status and JSON body."""


class FakeService:
    """`fault(name, changes)` may answer `throttle`, `lose request` or `lose reply`."""

    def __init__(self):
        self.lock = threading.RLock()
        self.fault = lambda name, changes: None
        self.requests = []
        self.crashes = []
        service = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with service.lock:
                    reply = service.reply_to(self, body)
                if reply is None:
                    self.close_connection = True
                    return
                status, content = reply
                is_page = isinstance(content, str)
                encoded = (content if is_page else json.dumps(content)).encode()
                self.send_response(status)
                self.send_header(
                    "Content-Type", "text/html; charset=utf-8" if is_page else "application/json"
                )
                self.send_header("Content-Length", str(len(encoded)))
                self.end_headers()
                self.wfile.write(encoded)

            do_GET = do_POST = do_PATCH = respond

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # A killed client resets its connection.
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        assert self.crashes == []

    def reply_to(self, request, body):
        try:
            name, changes, carry_out = self.route(request, body)
            self.requests.append(name)
            fault = self.fault(name, changes)
            if fault == "throttle":
                raise self.throttled()
            reply = None if fault == "lose request" else carry_out()
            return None if fault else reply
        except Refusal as refusal:
            return refusal.args
        except Exception as error:
            self.crashes.append(error)
            raise
