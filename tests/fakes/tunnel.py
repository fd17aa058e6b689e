"""A public https address on loopback: a proxy that ends one host's TLS and passes plain http on."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import trustme

HOST = "ratings.example.test"


class Tunnel:
    """Set `port` to the server's. Any other host name is refused, and nothing is ever looked up."""

    def __init__(self, folder):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(HOST).configure_cert(context)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        self.port = None
        tunnel = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                with suppress(OSError):
                    if (
                        not self.request.recv(4096).startswith(f"CONNECT {HOST}:443 ".encode())
                        or not tunnel.port
                    ):
                        return self.request.sendall(b"HTTP/1.1 502 Bad Gateway\r\n\r\n")
                    self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    with (
                        context.wrap_socket(self.request, server_side=True) as outer,
                        socket.create_connection(("127.0.0.1", tunnel.port)) as inner,
                    ):
                        while True:
                            source = outer if outer.pending() else select.select([outer, inner], [], [])[0][0]
                            if not (data := source.recv(65536)):
                                return
                            (inner if source is outer else outer).sendall(data)

        self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.server.daemon_threads = True
        self.proxy = f"http://127.0.0.1:{self.server.server_address[1]}"
        self.environment = {
            "EVALSITE_URL": f"https://{HOST}",
            "https_proxy": self.proxy,
            "SSL_CERT_FILE": str(folder / "authority.pem"),
        }

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
